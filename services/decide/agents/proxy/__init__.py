"""`decide proxy`: relays MCP between a client and a server, and has each tool call approved."""
