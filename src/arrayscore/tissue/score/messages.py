"""What users are told about markers, their scales and their calibration."""

from arrayscore.errors import Code


class Problem(Code):
    """Errors."""

    NOT_A_MARKER = "{where}: {name!r} is not a marker's name; give one such as ER"
    UNKNOWN_SCALE = (
        "{where}: {text!r} is not known; give some of {scales}, with commas, or none, or default"
    )
    TOO_FEW_SCORES = (
        "The study has typed or imported scores for {count} {count:patient|patients} of this "
        "marker, and {needed} are needed; score more spots, from negative to strong, or give "
        "<slide> for a slide that has its own thresholds"
    )
    SCORES_TOO_ALIKE = (
        "The typed or imported scores of this marker are too much alike to set its thresholds; "
        "score more spots, so that two patients or more are negative or weak, and two are strong"
    )


class Notice(Code):
    """How a calibration came out."""

    MEAN_ERROR = (
        "{score}: the mean error is {before:.2f} before, and {after:.2f} after, on {count} spots "
        "that were each left out of the fit."
    )
    NO_GAIN = "That is no clear gain, so the thresholds stay as they were."
    BEST_THRESHOLDS = "The thresholds that fit best are {positive}, {moderate} and {strong}."
    TOO_ALIKE = "The scores span too little to set the thresholds, which stay as they were."
    INTERVALS_FITTED = (
        "The intervals of percent positive are fitted to the blind scores of {readers} on {count} "
        "spots. There they are {width:.0f} points wide on average. Referral follows them."
    )
    OWN_SCATTER = (
        "By the spots that were scored twice, about {share:.0%} of the variance between machine "
        "and reader is the reader's own."
    )
    TOO_FEW_BLIND = (
        "The intervals stay the built-in ones: fitting them takes a blind percent for {needed} "
        "spots, and there are {count}."
    )
    BUILT_IN_CALL = "the built-in call"
