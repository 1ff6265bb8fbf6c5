"""Packs: spots that someone elsewhere scores with nothing installed, and the file they return."""

from arrayscore.tissue.packs.commands import import_pack_scores, undo_pack_scores, write_pack

__all__ = ["import_pack_scores", "undo_pack_scores", "write_pack"]
