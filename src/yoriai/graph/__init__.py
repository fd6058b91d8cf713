"""Who is who, what was true when, and how it all connects."""
