"""The archive: what has left Redis for SQL, and the markers by which Redis still knows of it."""
