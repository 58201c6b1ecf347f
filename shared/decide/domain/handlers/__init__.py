"""The command handlers: one file for each thing that can happen to a decision."""
