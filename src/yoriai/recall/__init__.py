"""Turning a question into ranked memories."""
