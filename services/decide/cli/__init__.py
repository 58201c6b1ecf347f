"""The `decide` command. It reaches the service through the client alone."""
