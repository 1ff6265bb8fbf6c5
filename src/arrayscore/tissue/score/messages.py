"""What can be wrong with a marker's name or its scales."""

from arrayscore.errors import Code


class Problem(Code):
    """Errors."""

    NOT_A_MARKER = "{where}: {name!r} is not a marker's name; give one such as ER"
    UNKNOWN_SCALE = (
        "{where}: {text!r} is not known; give some of {scales}, with commas, or none, or default"
    )
