"""Reading files into memories."""
