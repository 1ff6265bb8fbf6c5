"""Accuracy and speed beside a peer. Prints the tables in docs/figures.md."""
