"""Nuclei, and the clinical scales built on them."""
