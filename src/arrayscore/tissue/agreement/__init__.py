"""``tissue agreement``: two readers, two sittings, or a reader and the machine."""

from arrayscore.tissue.agreement.command import agreement
from arrayscore.tissue.agreement.summary import readable

__all__ = ["agreement", "readable"]
