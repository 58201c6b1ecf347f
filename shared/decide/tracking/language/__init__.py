"""What a sentence says: its words, mood and topic."""
