"""What is said about a study's tables."""

from arrayscore.errors import Code


class Notice(Code):
    """Notices."""

    STRANDED = (
        "decisions on {count} {count:spot|spots} are kept in the store but are not in the tables "
        "({names}): their image has changed or was removed, their core has no tissue, their "
        "patient is in no map, or their map is not settled"
    )
