"""The library as tools for an outside agent, over MCP. None of them changes the index."""
