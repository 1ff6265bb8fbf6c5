"""Learning from a lab's own labels: ``tissue train`` and ``tissue evaluate``."""

from arrayscore.tissue.teach.commands import evaluate, train

__all__ = ["evaluate", "train"]
