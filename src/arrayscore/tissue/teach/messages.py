"""What ``train`` and ``evaluate`` tell the user."""

from arrayscore.errors import Code


class Problem(Code):
    """Why nothing was trained or evaluated."""

    # Options
    UNKNOWN_CHOICE = "{option}: {value!r} is not known; give one of {choices}"
    UNKNOWN_IN_LIST = "{option}: {value!r} is not known; choose from {choices}"
    NOT_A_RATE = "{option}: {rate:g} is not a rate; give one between 0 and 1, such as 0.05"
    PIXELS_NEED_MARKS = (
        "<measure> pixels: needs marked nuclei to learn from; give them with <nuclei>"
    )
    MARKS_NEED_A_TABLE = "<nuclei>: goes with a table of images, not with a study; give the table"

    # Labels
    NO_LABELS_IN_STUDY = (
        "{path}: holds no labelled {marker} spot; mark some cells, or give some spots a class or "
        "a score (an accepted answer is no label), or set a cut-off or thresholds to keep"
    )
    NO_LABELS_IN_TABLE = "{path}: holds no labelled {marker} spot; check its rows"
    NO_SUCH_IMAGE = (
        "the image {name!r} does not exist; give paths from the table's folder, or <images>"
    )
    CONTRADICTORY_SCORES = "its percent and its proportion contradict each other; mend one"
    LISTED_TWICE = "{name} is listed twice with different labels; keep one"
    TOO_MANY_CLASSES = "{path}: has {count} classes ({names}); give at most {most}"
    NOTHING_TO_LEARN = (
        "{path}: nothing can be learned: {cause}, and under {least} spots have scores; label a "
        "second class, or give scores"
    )
    ONE_CLASS_LEFT = "{path}: fewer than two classes are left to train on; label more spots"
    TOO_FEW_PATIENTS = (
        "{path}: has too few patients to test on some and train on others; label more"
    )
    NO_TISSUE = "{path}: shows no tissue, as the others tried; check the images and <mpp>"
    NO_EPITHELIUM = (
        "{path}: too few of its spots show stained epithelium to learn scores; check the images "
        "and <mpp>"
    )
    MARKS_TEACH_NOTHING = (
        "{path}: has too few reviewed spots, and its marks teach no other spot yet; "
        "<tissue spread> tries them, and says what they lack"
    )
    OLD_MEASUREMENTS = (
        "{path}: an earlier release measured its marked cells; run <tissue score> on its images "
        "again, and then train"
    )

    # Costs
    COSTS_LACK_CLASSES = "{path}: needs a row and a column for {names}; add them"
    COSTS_INCOMPLETE = "{path}: has empty cells; give every cost"
    COSTS_ARE_GAINS = "{path}: a right call costs more than a wrong one; give costs, not gains"

    # Marked nuclei
    MARKS_MATCH_NO_IMAGE = (
        "{path}: has marks for none of the labelled images; name them as the images are"
    )
    MARKS_OUTSIDE = "<nuclei>: many marks lie outside their image; give them in its pixels"
    MARKS_UNCLASSED = (
        "{path}: has no nuclei classed Positive or Negative, only {names}; class them so"
    )
    BAD_POINT = "needs x and y in pixels, and positive or negative as its stain"
    BAD_MASK = (
        "{path}: is no mask of its image; give one channel of the same size, with 0 for "
        "background, 1 negative, 2 positive and 255 not marked"
    )
    NO_COMPLETE_REGION = (
        "<nuclei>: no DAB image has a region in which every epithelial nucleus is marked; draw "
        "one, of class Region*"
    )
    MARKS_OF_ONE_KIND = "<nuclei>: the marks must hold both positive and negative nuclei; add some"

    # Promises
    TOO_FEW_TO_PROMISE = (
        "{option}: to promise {rate:.3g} needs at least {least} patients with {label} ({held} to "
        "hold out), and there are {count}; label more, or tolerate more"
    )
    TOO_FEW_HELD_OUT = (
        "{option}: needs {least} held-out patients, and only {count} could be measured; label "
        "more, or tolerate more"
    )
    PROMISE_NEEDS_CLASSIFIER = "<missed-tumours>: needs a classifier; label spots of a second class"


class Notice(Code):
    """What the user should know of a model or an evaluation."""

    RARE_CLASSES = "Left out of the classes, with under {least} spots (or misspelt): {names}."
    NO_CLASSIFIER = "No classifier was trained, since {cause}."
    FEW_SCORES = (
        "Only {count} {count:spot has|spots have} scores; a mapping needs {least}, and about "
        "{useful} to be useful."
    )
    NO_PATIENT = (
        "{count} of {total} spots have no patient, and each counts as one. If some share a "
        "patient, accuracies and promises are too good."
    )
    SMALL_CLASSES = "Classes with under {useful} spots are learned and measured poorly: {names}."
    NO_TUMOUR_CLASS = (
        "No class is called tumour, only {names}, so no spot will count towards a patient. Rename "
        "the class if it is tumour."
    )
    IMAGES_WITHOUT_TISSUE = (
        "{count} {count:image shows|images show} no tissue, and {count:was|were} left out: {names}."
    )
    IMAGES_WITHOUT_EPITHELIUM = (
        "{count} {count:image shows|images show} no DAB-stained epithelium, so {count:its|their} "
        "scores were left out: {names}."
    )
    NO_WHOLE_SPOTS = (
        "No classes or Quickscore were learned: too few spots have a reader's class or score."
    )
    EARLIER_MODEL_KEPT = "The classes and Quickscore of the study's own model are kept."
    EARLIER_MODEL_LEFT_OUT = (
        "The classes and Quickscore of the model that the study was scored with are not kept. To "
        "keep them for a marker that has no new labels, make its model alone, with <marker>."
    )
    OLD_LESSONS_STAY_BEHIND = (
        "The study's own model has cell types of an earlier release, which are not kept."
    )
    SLIDES_STAY_BEHIND = (
        "The thresholds or corrections of single slides stay in the study: {names}."
    )
    MAPPING_UNUSED = (
        "{marker} has its own thresholds or cells, so its Quickscore comes from counting by those, "
        "and not from the trained one."
    )
    NEVER_TESTED = "{count} spots of patients who shaped the visual words were never tested."
    MAPPING_USED = (
        "In cross-validation the trained {part} is off by {trained:.2f} levels and plain counting "
        "by {counted:.2f}, so the model uses the trained one."
    )
    COUNTING_USED = (
        "In cross-validation the trained {part} is off by {trained:.2f} levels and plain counting "
        "by {counted:.2f}, so the model uses counting."
    )
    TUMOUR_PROMISE = (
        "With 95% confidence, under {percent:g}% of tumours get another class unreferred "
        "({count} held out, of whose tumours {referred:.0%} are referred)."
    )
    SCORE_PROMISE = (
        "With 95% confidence, under {percent:g}% of spots are off by two levels or more "
        "unreferred ({count} held out, of whose spots {referred:.0%} are referred for it)."
    )


class Cause(Code):
    """Why no classifier can be trained. These stand inside a problem or a notice."""

    ONE_CLASS = "every row is {name}"
    TOO_FEW_CLASSES = "it lacks two classes of {least} spots each"
