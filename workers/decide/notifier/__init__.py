"""The notifier: writes mailboxes, and reaches people outside through apprise."""
