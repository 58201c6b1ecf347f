"""The rules of a decision. Nothing here does I/O or reads a clock."""
