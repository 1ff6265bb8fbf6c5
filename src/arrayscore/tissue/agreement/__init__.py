"""``tissue agreement``: two readers, two sittings, or a reader and the machine."""

from arrayscore.tissue.agreement.compare import agreement, readable

__all__ = ["agreement", "readable"]
