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
    BAD_CUTOFF = "<cutoff>: is for one marker that has that score; name it with <marker>"
    UNKNOWN_DOUBT = "the doubt is {doubt!r}; give one of {doubts}, or none"

    # The clinical sheet
    IDS_AS_DATA = "{heading} is the column of ids; name other columns for the follow-up"
    BAD_LABEL = (
        "<label>: {given!r} is not COLUMN=NAME for one of the columns that are read ({known})"
    )
    LABEL_TWICE = "<label>: two columns would have one name; give each its own"
    NO_PATIENT_ID = "has no patient; give the id, or delete the row"
    PATIENT_TWICE = "{patient} is also in row {row}, with other values; keep one"
    NO_COMMON_PATIENT = (
        "{path}: none of its patients ({in_sheet}) has scores ({with_scores}); use the same ids, "
        "or name their column with <patient>"
    )


class Notice(Code):
    """What the user should know of an analysis."""

    # The scores
    GUIDELINES_USED = "{file} gives no status, so the guidelines' cut-offs were used."
    SCORE_NOT_LISTED = "{file}: {score} is not a score of {markers}, and was left out."
    DOUBT_NOT_GIVEN = (
        "{file} does not say what its referred patients are referred for, so they were all kept. "
        "Give the study, or its patients.csv as this release writes it."
    )
    ONLY_PR_POSITIVE = (
        "ER is negative and PR positive for {patients}. That is rare, and often a fault of the ER "
        "stain, so no subtype is given: check both stains."
    )

    # The clinical sheet
    PATIENTS_READ = "{file}: read {count} {count:patient|patients} from the column {heading}."
    SUMMARY_ROW = "The row {text!r} is no patient."
    NAME_THE_ENDPOINT = "For the figures and the methods, name the endpoint with <endpoint>."
    NAME_THE_UNIT = "For the figures and the methods, give the unit of time with <time-unit>."
    UNMATCHED = "{count} {count:patient|patients, of whom each} {why}: {patients}."
    LOOSELY_MATCHED = (
        "{count} {count:id differs|ids differ} only in case or leading zeros: {matches}."
    )

    # The models
    FEW_EVENTS = (
        "{marker}, {model} model: there are under ten events a term ({events} for {terms}), "
        "so its hazard ratios are unreliable."
    )
    INCOMPLETE_PATIENTS = (
        "{marker}, {model} model: {count} {count:patient lacks|patients lack} one of its values, "
        "and {count:was|were} left out of it."
    )
    NOT_ESTIMABLE = (
        "{marker}, {model} model: {terms} cannot be estimated. A group has no events or "
        "has all the early ones, or the term does not vary apart from the others."
    )
    NOT_PROPORTIONAL = (
        "{marker}, {model} model: the effect of {terms} seems to change with time, so "
        "proportional hazards may not hold."
    )
