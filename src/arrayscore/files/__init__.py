"""Atomic writes, tables and the page frame."""
