"""Reading other people's files. Readers touch no store: they turn a file into the items in `items`."""
