"""Who may get in: tokens, sign-ins and answer links."""
