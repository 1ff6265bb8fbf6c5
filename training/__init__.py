"""Rebuilds the built-in nucleus model. Not installed with the package."""
