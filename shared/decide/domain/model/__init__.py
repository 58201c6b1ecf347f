"""What is stored, and what users send: decisions, questions, commands and events."""
