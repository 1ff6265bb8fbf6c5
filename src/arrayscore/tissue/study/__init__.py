"""The store, and the table and report derived from it."""
