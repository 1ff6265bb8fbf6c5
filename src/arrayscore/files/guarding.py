"""Keeping a spreadsheet from running text as a formula, or turning an id into a date."""

import re

_FORMULA = r" *(?![-+]+$|[-+]\d+(\.\d+)?$)[-+=@\t\r]"
_MONTH = r"(0?[1-9]|1[0-2])"
_DATE = rf"({_MONTH}[-/](\d\d?|(19|20)\d\d)|(\d\d?|(19|20)\d\d)[-/]{_MONTH})$"
_AT_RISK = re.compile(f"{_FORMULA}|{_DATE}")


def as_text(text: str, *, dates: bool = True) -> str:
    """Put an apostrophe before text that a spreadsheet would not leave as it is."""
    at_risk = _AT_RISK.match(text) if dates else re.match(_FORMULA, text)
    return f"'{text}" if at_risk else text


def unguarded(text: str) -> str:
    """Undo `as_text`."""
    return text[1:] if text[:1] == "'" and _AT_RISK.match(text, 1) else text
