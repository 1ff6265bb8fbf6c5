"""What ``outcomes`` tells the user."""

from arrayscore.errors import Code


class Problem(Code):
    """Why scores cannot be related to outcomes."""

    # The scores
    NO_PATIENTS = "{path}: has no patients; score it with <map>, and confirm how the map lies"
    NO_SCORES = "{path}: has no scores; name a column {names}"
    NOT_ONE_ROW_EACH = "each patient must have one row for each marker; give patients.csv"
    UNKNOWN_STATUS = "the status is {status!r}; give one of {statuses}, or none"
    NO_SUCH_MARKER = "<marker>: there are no {marker} scores; give one of {known}"
    CUTOFF_FOR_STUDY = "<cutoff>: a study has its own; set it with <cutoff> of <tissue report>"
    BAD_CUTOFF = "<cutoff>: is a percentage for one marker; name that with <marker>"

    # The clinical sheet
    COLUMN_TWICE = "<time>, <event> and <adjust>: name one column twice; give each once"
    NO_PATIENT_ID = "has no patient; give the id, or delete the row"
    PATIENT_TWICE = "{patient} is also in row {row}, with other values; keep one"
    BAD_TIME = (
        "{heading} is {text!r}; give the length of follow-up as a number that is not negative"
    )
    NO_SUCH_EVENT_VALUE = "<event-value>: {heading} holds only {values}; give one of those"
    UNCLEAR_EVENT = (
        "{heading} is {text!r}, which may or may not mean an event; say which values do with "
        "<event-value>"
    )
    NO_EVENTS = "{path}: {heading} records no event; check the column, or <event-value>"
    WORD_AMONG_NUMBERS = "{heading} is {text!r} among numbers; correct it, or empty the cell"
    TOO_MANY_GROUPS = (
        "<adjust>: {heading} has {count} values that are not numbers ({values}); group them"
    )
    NO_COMMON_PATIENT = (
        "{path}: none of its patients ({in_sheet}) has scores ({with_scores}); use the same ids, "
        "or name their column with <patient>"
    )


class Notice(Code):
    """What the user should know of an analysis."""

    # The scores
    GUIDELINES_USED = "{file} gives no status, so the guidelines' cut-offs were used."
    SCORE_NOT_LISTED = "{file}: {score} is not a score of {markers}, and was left out."

    # The clinical sheet
    PATIENTS_READ = "{file}: read {count} patients from the column {heading}."
    SUMMARY_ROW = "The row {text!r} is no patient."
    EVENTS_READ = "In {heading}, events are {events} and censored are {censored}."
    CODE_FOR_UNKNOWN = (
        "{heading} is {number} for {count} patient(s), far from all its other values. That was "
        "taken to mean unknown."
    )
    UNMATCHED = "{count} patient(s), of whom each {why}: {patients}."
    LOOSELY_MATCHED = "{count} id(s) differ only in case or leading zeros: {matches}."

    # The models
    FEW_EVENTS = (
        "{marker}, {model} model: {events} events for {terms} term(s) is under ten events a term, "
        "so its hazard ratios are unreliable."
    )
    INCOMPLETE_PATIENTS = (
        "{marker}, {model} model: {count} patient(s) lack one of its values, and were left out "
        "of it."
    )
    NOT_ESTIMABLE = (
        "{marker}, {model} model: {terms} cannot be estimated, for want of events or of variation."
    )
    NOT_PROPORTIONAL = (
        "{marker}, {model} model: the effect of {terms} seems to change with time, so "
        "proportional hazards may not hold."
    )
