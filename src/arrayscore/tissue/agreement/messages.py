"""What ``agreement`` tells the user."""

from arrayscore.errors import Code


class Problem(Code):
    """Why two sides cannot be compared."""

    NO_SUCH_SIDE = (
        "{side}: is no table, and no study with a reader; give FILE, STUDY:machine or STUDY:READER"
    )
    NO_SPOT_COLUMN = "{path}: does not show which spot each row is; name that column spot"
    HOLDS_DECISIONS = (
        "{path}: has readers' decisions on {count} {count:spot|spots} in place of the machine's, "
        "so a reader could be compared with herself; give STUDY:machine or STUDY:READER, or "
        "<all-decisions> to use it as it is"
    )
    NO_READERS = "{path}: has no reader {reader!r}; give machine"
    NO_SUCH_READER = "{path}: has no reader {reader!r}; give machine or one of {known}"
    NOTHING_BLIND = (
        "{reader}: decided nothing blind, and seeing the machine's answer inflates agreement; "
        "review with <blind>, or give <all-decisions>"
    )
    SPOT_TWICE = (
        "{side}: has {spots} more than once; give both sides a slide column, or keep one row"
    )
    NO_COMMON_SPOT = "{first} and {second}: have no spot in common; name the spots alike in both"
    DIFFERENT_PATIENTS = (
        "{first} and {second}: give spot {spot} to different patients, {first_patient} and "
        "{second_patient}; check that both name the spots in the same way"
    )
    NO_SUCH_MARKER = "{side}: has no scores of {marker}; score some, or give another <marker>"
    NO_COMMON_SCORE = (
        "{first} and {second}: have no class or score in common; name the columns as spots.csv does"
    )


class Notice(Code):
    """What the user should know of a comparison."""

    HOLDS_DECISIONS = (
        "{path}: has readers' decisions on {count} {count:spot|spots} in place of the machine's."
    )
    SEVERAL_SITTINGS = (
        "{reader} scored {count} {count:spot|spots} in several blind sittings, of which the first "
        "counts; {reader}@SITTING names another."
    )
    OPEN_LEFT_OUT = (
        "What {reader} decided with other answers in view was left out: {count} {count:spot|spots}."
    )
    ONLY_OPEN = "{reader} decided with other answers in view, which inflates agreement."
    OPEN_INCLUDED = (
        "Decisions made with the machine's answer in view are included, which inflates agreement."
    )
    SIDES = "The first side is {first}. The second is {second}. Differences are second less first."
    MACHINE = "arrayscore {version} in the study {study}, before any reader's decision"
    READER_BLIND = "the reader {reader}, blind, in the study {study}"
    READER_OPEN = "the reader {reader}, not always blind, in the study {study}"
    TABLE = "the table {name}"
    CUTOFFS = "{marker} statuses: {statuses}."
    BY_RULE = "{marker} statuses follow from its {score}."
    BY_RULE_SET = "{marker} statuses follow from its {score}, by the {rules} rules."
    HELD_OUT = (
        "The thresholds were calibrated on {count} of these spots. For each, the machine's answer "
        "here is by thresholds fitted without its patient, so it may differ from the tables."
    )
    MARKED = (
        "The machine was taught on the patients of {count} of these spots: {names}. Its answers "
        "here are without those patients' marks, so they may differ from the tables."
    )
    UNWEIGHTED = "Every case has the same weight."
    NO_SAMPLE = (
        "{marker}: every case has the same weight. They are no stored sample, so unless they were "
        "taken at random, the figures hold for them alone."
    )
    EVENLY_WEIGHED = "{marker}: {count} of {total} spots were read, and each has the same weight."
    WEIGHED = (
        "{marker}: {count} spots are weighed back to the {total} that they were drawn from. Each "
        "stands for {least:.1f} to {most:.1f} spots, by its chance of being read."
    )
    SOME_UNSEEN = (
        "{marker}: of one part of the sample, the referred spots or the others, none was read. The "
        "figures say nothing of the {count} {count:spot|spots} in it."
    )
    CASES_IN_BOTH = "Cases in both: {count}, of the first side's {first} and the second's {second}."
    SCORED_BY_ONE = "Only {side} gave scores to {count} of those, so none are compared: {names}."
    UNMATCHED = "Only in {side}, and left out: {names}. unmatched.csv lists all {count}."
    SPOTS_WEIGH_ALIKE = (
        "A table has no counts of cells, so each of a patient's spots weighs the same."
    )
