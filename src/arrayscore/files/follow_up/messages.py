"""What users are told about a sheet of follow-up."""

from arrayscore.errors import Code


class Problem(Code):
    """Why follow-up cannot be read."""

    # Sheets and columns
    WHICH_SHEET = "{path}: the sheets {sheets} all have these columns; name one with <sheet>"
    NO_SUCH_SHEET = "{path}: has no sheet {sheet!r}; give one of {sheets} with <sheet>"
    COLUMN_TWICE = "<time>, <event> and <adjust>: name one column twice; give each once"
    NOT_A_COVARIATE = "<groups>: {heading} is not read; name it with <adjust> too"

    # Codes for unknown
    CODE_OR_VALUE = (
        "{path}: {heading} is {text} in {rows}, which may be a code for unknown; say so with "
        "<unknown> {column}={text}, or that it is a true value with <unknown> {column}=none"
    )
    UNKNOWN_IN_NO_COLUMN = "<unknown>: {heading} is not a column that is read; give one of {known}"
    UNKNOWN_IN_WHICH_COLUMN = (
        "<unknown>: {text} stands in {headings}, and may be a true value there; name its column, "
        "as in {column}={text}"
    )

    # Times
    BAD_TIME = (
        "{heading} is {text!r}; give the length of follow-up as a number that is not negative, or "
        "name a code for unknown with <unknown>"
    )
    DATE_AS_TIME = (
        "{heading} is {text!r}, which is a date and no length of follow-up; name the column of the "
        "dates on which follow-up began with <start>"
    )
    BAD_DATE = (
        "{heading} is {text!r}; write the column's dates in one form, such as 2015-08-28, or name "
        "a code for unknown with <unknown>"
    )
    DAY_OR_MONTH = (
        "{path}: {heading} has dates such as {text}, in which the day or the month may come "
        "first; write them as 2015-08-28"
    )
    ENDS_BEFORE_START = "{heading} is {end}, before the start on {start}; correct one of them"
    BAD_UNIT = "<time-unit>: is {unit!r}; give one of {units}"
    OTHER_UNIT = "<time-unit>: is {unit}, but the column is named {heading}; give the column's unit"

    # Events
    UNCLEAR_EVENT = (
        "{heading} is {text!r}, which may or may not mean an event; say which values do with "
        "<event-value>"
    )
    NO_SUCH_VALUE = "{option}: {heading} holds only {values}; give one of those"
    TWO_MEANINGS = "<event-value> and <censored-value>: both have {text!r}; give it to one"
    NO_MEANING = (
        "{heading} is {text!r}; say what that means with <event-value>, <censored-value> or "
        "<unknown>"
    )
    BLANK_EVENTS = (
        "{path}: {heading} is empty in {rows}; say that this means no event with "
        "<censored-value> blank, or that it is not known with <unknown> {column}=blank"
    )
    NO_EVENTS = "{path}: {heading} records no event; check the column, or <event-value>"

    # Covariates
    NO_VALUES = "{path}: {heading} has no known value; fill it in, or leave the column out"
    WORD_AMONG_NUMBERS = (
        "{heading} has {words} among numbers; correct that, name codes for unknown with <unknown>, "
        "or make groups of the column with <groups>"
    )
    TOO_MANY_GROUPS = (
        "{path}: {heading} has {count} different values, too many for groups; join them into "
        "{most} at most, or leave the column out"
    )


class Notice(Code):
    """How a sheet of follow-up was read."""

    EVENTS_READ = "In {heading}, events are {events} and censored are {censored}."
    UNKNOWN_READ = "In {heading}, unknown are {values}."
    TIME_FROM_DATES = "Follow-up is the time from {start} to {end}, in {unit}."
