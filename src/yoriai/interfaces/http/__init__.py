"""The HTTP server: every operation, MCP and the console, behind tokens."""
