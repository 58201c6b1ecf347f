"""What operators use: status, backup, restore, redaction and upgrades."""
