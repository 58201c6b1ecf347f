"""Has the user's own model read a conversation, and checks what it says that it found."""
