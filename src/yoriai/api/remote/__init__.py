"""Running the same operations on a server."""
