"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something the user can mend. The message is one line: the file, the cause, the remedy."""
