"""The bridge: makes Beads databases agree with the stored decisions."""
