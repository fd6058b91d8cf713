"""Values, errors and the filter language. Nothing here does I/O."""
