"""The ways in which a message can state a decision."""
