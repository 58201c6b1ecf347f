"""The streams: commands on their way in, events on their way out, and dead letters."""
