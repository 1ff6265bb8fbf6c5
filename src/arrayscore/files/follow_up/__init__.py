"""Follow-up as clinical sheets give it: times or two dates, events, and covariates.

A coding is taken only where it is plain. Anything else is refused, with the option that says it.
"""

from arrayscore.files.follow_up.reader import FollowUp, FollowUpColumns, read_follow_up
from arrayscore.files.follow_up.sheets import follow_up_records

__all__ = ["FollowUp", "FollowUpColumns", "follow_up_records", "read_follow_up"]
