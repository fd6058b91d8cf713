"""Erasing: choosing what goes, removing it with all that was derived from it, and clearing the files."""
