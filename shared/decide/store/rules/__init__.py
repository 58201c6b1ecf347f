"""Standing rules as people see them: listed, with their uses, and suggested."""
