"""What judges a tool call: its effects, its danger, and the standing rules that cover it."""
