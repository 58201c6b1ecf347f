"""The HTTP routes, one file for each group in docs/reference/api.md."""
