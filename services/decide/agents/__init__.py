"""Ways in for agents' runtimes: the MCP server and Claude Code's hooks."""
