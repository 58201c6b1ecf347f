"""The work that decisions block, and what is still to be written to Beads."""
