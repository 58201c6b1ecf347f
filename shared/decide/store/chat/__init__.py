"""Two-way chat: what has arrived, what has been posted, and the codes that link accounts."""
