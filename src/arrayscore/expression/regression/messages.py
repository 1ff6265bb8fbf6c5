"""What users are told about models of follow-up and of numbers."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a command is refused."""

    TIME_AND_EVENT = "<time> and <event>: give both, as the columns of the follow-up"
    NEEDS_FOLLOW_UP = "{option}: applies to follow-up; give <time> and <event> too"
    NEEDS_ADJUST = "{option}: applies to clinical columns; name those with <adjust>"
    ONLY_FOR_CLASSES = "{option}: applies to classes, and not to {what}; leave it out"
    NO_FOLLOW_UP = "{path}: no sample has both a time and an event; check <time> and <event>"
    UNKNOWN_LABEL_TYPE = "<label-type> {given}: give classes or number"
    NOT_A_NUMBER = (
        "{path}: the label of {sample} is {text!r}, and no number; correct it, or give "
        "<label-type> classes"
    )
    TOO_FEW_EVENTS = (
        "{path}: {count} independent {count:sample has|samples have} an event, and a model "
        "needs {needed}; add samples, or check <event> and <groups>"
    )
    TOO_FEW_NUMBERS = (
        "{path}: has too few independent samples whose numbers differ; add samples, or check "
        "<label-column> and <groups>"
    )
    METHOD_NEEDS_CLASSES = "{method!r} is not a method for {what}; choose from {methods}"
    MODEL_OF_SURVIVAL = "{path}: is a survival model; give <time> and <event> to test it"
    MODEL_NOT_OF_SURVIVAL = "{path}: is no survival model; leave out <time> and <event>"
    NO_ORDER = "{path}: nobody is followed for longer than another's event; check <time>"
    NO_PAIRS = "{path}: no two of the samples that were scored can be ordered; add samples"


class Notice(Code):
    """What was done, and what to make of an answer."""

    WITHOUT_FOLLOW_UP = (
        "Left out, for lack of a time or an event: {count} {count:sample|samples} ({samples})."
    )
    AS_NUMBER = (
        "The labels are {count} different numbers, and are predicted as a number. <label-type> "
        "classes makes each a class."
    )
    AS_CLASSES = (
        "The labels are {count} different numbers, and each is a class. <label-type> number "
        "predicts them as a number."
    )
    FEW_EVENTS = "With {count} events, little can be learned, and little can be shown."
    ADAPTED = (
        "The model was adapted to {count} samples of {name}, by giving each gene the training "
        "cohort's mean and spread. That takes the two cohorts to be alike on the whole, so its "
        "answers place a sample within its own cohort. Use it only for samples that were measured "
        "and processed as those were."
    )
    SHIFTED = (
        "Most of these samples are unlike the training samples, as happens with another lab or "
        "platform. Their order may hold, but not their level or their risk groups. Train with "
        "<adapt-to> this matrix."
    )
    NOT_SCORED = (
        "{count} of the {total} samples could not be scored, and {count:is|are} in no "
        "figure; predictions.csv says why: {samples}."
    )
    RISK = (
        "Risk is the log of the hazard ratio against an average training sample. It is low under "
        "{low:.4g} and high from {high:.4g}, which cut the training samples in thirds."
    )
    WEIGH = "Multiply each gene's weight by {value}. Add these and the intercept."
    WITHIN_RANGE = "Predictions are kept within the training range, {low:.4g} to {high:.4g}."
