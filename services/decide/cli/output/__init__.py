"""How decisions, lists and changes are printed."""
