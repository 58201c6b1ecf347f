"""The hooks for Claude Code."""
