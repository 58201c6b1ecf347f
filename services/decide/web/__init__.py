"""Pages for people: the inbox, answer links and the ops view."""
