"""What users are told: notices and errors, as codes with values.

Each folder lists its codes in its own ``messages.py``. A code's text names a value as ``{path}``,
an option as ``<mpp>``, and a command as ``<tissue remove>``. The edge decides what those are
called: the command line says ``--mpp``, and a page says "Pixel size" and offers that field.

Words that depend on a number are given for one and for many:
``{count} {count:spot is|spots are}``.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from string import Formatter
from typing import Any, Self

Naming = Callable[[str], str]  # from an option or a command to what the user knows it as
_OPTION = re.compile(r"<([a-z][a-z -]+)>")


class Code(Enum):
    """The kinds of message. Each one's value is its text."""


@dataclass(frozen=True)
class Option:
    """An option that is a message's value, where the same text serves several options."""

    name: str


def as_typed(name: str) -> str:
    """Return an option or a command as it is typed in a terminal."""
    if " " in name:
        return f"'arrayscore {name}'"
    if name == "output":
        return "-o"
    return f"--{name}"


class Message(str):
    """A code with its values. As text, it reads as the command line would print it.

    A value may itself be a `Message` or an `Option`.
    """

    code: Code
    values: dict[str, Any]

    def __new__(cls, code: Code, /, **values: Any) -> Self:
        message = super().__new__(cls, _worded(code, values, as_typed))
        message.code = code
        message.values = values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[Code], dict[str, Any]]:
        return (self.code,), self.values  # so that it can travel from a worker

    def worded(self, naming: Naming) -> str:
        """Return it as a sentence, with its options and commands as ``naming`` calls them."""
        return _worded(self.code, self.values, naming)

    @property
    def options(self) -> list[str]:
        """The options and commands that it names, so that a page can offer them."""
        names: list[str] = []

        def note(name: str) -> str:
            names.append(name)
            return name

        self.worded(note)
        return list(dict.fromkeys(names))


class InputError(ValueError):
    """Something the user can mend. Its message is one line: the file, the cause, the remedy."""

    def __init__(self, code: Code | Message, /, **values: Any) -> None:
        self.message = Message(code, **values) if isinstance(code, Code) else code
        super().__init__(self.message)


def _worded(code: Code, values: dict[str, Any], naming: Naming) -> str:
    text: str = _OPTION.sub(lambda option: naming(option[1]), code.value)
    words = {}
    for name, value in values.items():
        if isinstance(value, Message):
            words[name] = value.worded(naming)
        elif isinstance(value, Option):
            words[name] = naming(value.name)
        else:
            words[name] = value
    return filled(text, **words)


class _Wording(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" not in format_spec:
            return format(value, format_spec)
        for_one, for_many = format_spec.split("|")
        return for_one if value == 1 else for_many


def filled(text: str, /, *values: Any, **named: Any) -> str:
    """Fill in a text as `str.format` does, and choose between its words for one and for many."""
    return _Wording().vformat(text, values, named)
