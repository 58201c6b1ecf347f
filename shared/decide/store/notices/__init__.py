"""What people and agents are told: mailboxes, the outbox, and who is waiting."""
