"""The bead worker: the only process that changes a decision."""
