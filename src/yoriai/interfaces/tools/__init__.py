"""The tools that a model sees. One definition serves MCP and function calling."""
