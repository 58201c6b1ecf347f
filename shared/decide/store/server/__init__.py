"""The Redis server itself: connecting, committing, and checking its health."""
