"""The yoriai command."""
