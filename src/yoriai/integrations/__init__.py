"""Adapters for agent frameworks, one file each. They use only the public interface."""
