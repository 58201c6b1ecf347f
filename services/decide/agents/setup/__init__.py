"""Adds the hooks and the MCP server to the settings of Claude Code or Codex."""
