"""The hooks for Claude Code and Codex, which send the same events."""
