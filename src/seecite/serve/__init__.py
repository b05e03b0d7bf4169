"""The library for other programs and for a browser: HTTP, a chat endpoint and MCP."""
