"""The scheduler: turns due reminders and deadlines into commands."""
