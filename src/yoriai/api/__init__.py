"""The public handles, and the table of operations that every interface is derived from."""
