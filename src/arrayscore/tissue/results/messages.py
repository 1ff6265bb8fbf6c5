"""Why a reader's decision is refused."""

from arrayscore.errors import Code


class Problem(Code):
    """Errors."""

    UNKNOWN_FIELD = "{name!r} is nothing that a reader can give; give one of {known}"
    OF_ANOTHER_MARKER = "{marker} has no {score}"
    SCALE_NOT_LISTED = (
        "{marker} is not scored by {score}; give its {main_score}, or ask for that scale with "
        "<scores> {scale}"
    )
    ONLY_WORKED_OUT = "The {score} is worked out, and cannot be given; give the {main_score}"
    NOT_A_STATUS = "{value!r} is not a status of this marker; give {statuses}"
    NO_STATUSES = "{value!r} is not a status of this marker; give a percent"
    NOT_A_LEVEL = "{score} cannot be {value}; give one of {levels}"
    OUT_OF_RANGE = "{score} cannot be {value}; give a number from 0 to {highest:g}"
    NOT_A_CLASS = "{value!r} is no class; give one such as tumour"
    STRENGTH_CONTRADICTS = (
        "Strength {strength} contradicts your percent or proportion; change that first"
    )
    BLIND = "That needs the machine's answer, which a blind sitting hides"
    NOTHING_TO_ACCEPT = "The machine has no answer for this spot"
