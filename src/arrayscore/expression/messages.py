"""What users are told about a cohort, its model and its predictions."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a command is refused."""

    # Options
    UNKNOWN_METHOD = "{method!r} is not a method; choose from {methods}"
    SEVERAL_METHODS = "<method> {method}: a model holds one method; name one"
    SIGNATURE_WITH_METHOD = "<genes>: a signature is a method of its own; leave out <method>"
    ADAPTING_WITH_SHARING = "<adapt-to>: keeps the shared genes too; leave out <shared-with>"
    FROZEN_MODEL_WITH_OPTIONS = (
        "{path}: a frozen model has its method and genes already; leave out <methods>, <topics>, "
        "<sweep>, <transductive>, <ranks>, <genes> and <shared-with>"
    )
    TOPICS_OUT_OF_RANGE = "<topics> and <sweep>: give numbers of topics from 2 to {most}"
    CONFIDENCE_OUT_OF_RANGE = "<confidence>: give a probability from 0 to 1, such as 0.8"
    SIGNATURE_TOO_SHORT = "<genes>: give the number of genes in the signature, such as 20"
    SIGNATURE_TOO_LONG = "<genes> {wanted}: there are {count} genes; give fewer"
    TOO_FEW_FOLDS = "<repeats> and <folds>: give at least 1 repeat and 2 folds"
    SWEEP_WITHOUT_SPACE = "<sweep>: applies to the score spaces; add one to <methods>"
    TRANSDUCTIVE_WITHOUT_SPACE = "<transductive>: applies to {spaces}; add one to <methods>"
    PREDICTIONS_AS_WORKBOOK = "{path}: predictions are written as CSV; end the name in .csv"
    CLASSES_UNREADABLE = "<classes>: cannot read {text!r}; write A,B or new=A+B,C from {classes}"
    SHARE_UNREADABLE = (
        "{option}: cannot read {text!r}; write CLASS=0.9 or CLASS=90%, over 0 and under 1, once "
        "for a class, from {classes}"
    )
    PREVALENCE_INCOMPLETE = "<prevalence>: gives no share for {classes}; name every class but one"
    PREVALENCE_NOT_WHOLE = (
        "<prevalence>: the shares add up to {total:.0%}; give every class a share, 100% in all"
    )
    PREVALENCE_FOR_OLD_MODEL = (
        "<prevalence>: this model does not say which mix of classes it assumes; train it again"
    )
    SEVERAL_SENSITIVITIES = "<sensitivity>: a model holds one cut; name one class"
    TOO_FEW_FOR_SENSITIVITY = (
        "<sensitivity>: it takes {needed} independent samples of {name} to place that cut, and "
        "there are {count}; ask for less, or add samples"
    )
    CLASS_TWICE = "<classes>: names {classes} twice; give each class once"

    # Labels, patients and batches
    NO_SUCH_ANNOTATION = (
        "{option} {name}: is no file, and no annotation in {matrix}; give a file or one of: "
        "{annotations}"
    )
    NO_ANNOTATIONS = (
        "{option} {name}: is no file, and no annotation in {matrix}; it has none, so give a file"
    )
    NO_LABELS_GIVEN = "<labels>: is missing; give a table of labels, or an annotation's name"
    COLUMN_UNCLEAR = "{path}: does not show the {what}; name that column {column!r}"
    NO_LABELLED_SAMPLE = "{path}: no sample with values has a label; check <labels>"
    SAMPLES_WITHOUT_GROUP = "{path}: gives no group for {samples}; give every sample one"
    ONE_CLASS = "{path}: every label is {label!r}; give two classes or more"
    TOO_MANY_CLASSES = (
        "{path}: has {count} classes for {samples} samples ({classes}); give classes, not ids or "
        "measurements, or merge with <classes>"
    )
    TOO_FEW_INDEPENDENT = (
        "{path}: fewer than two classes have two independent samples each; add samples, or check "
        "<groups>"
    )

    # Genes and their values
    TOO_FEW_GENES = "{path}: has under three genes; check <genes-in> and its ids"
    TOO_FEW_SHARED_GENES = (
        "{path}: shares {count} genes with {matrix}; map both to the same ids with <probes>"
    )
    MOSTLY_MISSING = "{path}: nearly every gene is mostly missing; check the file"
    MIXED_SCALES = (
        "{path}: {samples} look logged, but other samples do not; put all on one scale, or give "
        "<ranks>"
    )
    NOT_A_PROBE_MAP = "{path}: is not a probe map; give two columns, probe and gene"
    GENE_COLUMN_UNCLEAR = (
        "{path}: does not show which of {columns} is the gene; name that column 'gene symbol'"
    )

    # Using a model
    CANNOT_CLASSIFY = "{path}: {refusal}"
    UNKNOWN_CLASSES = (
        "{path}: the model knows {known}, not {unknown}; rename or leave out classes with "
        "<classes>, as in 'ours=theirs,other'"
    )
    TESTED_ON_TRAINING = (
        "{path}: the model was trained on these samples, so they cannot test it; give other "
        "samples, or cross-validate by leaving out <model>"
    )


class Refusal(Code):
    """Why one sample is not classified."""

    NO_VALUES = "none of the model's genes has a value; check the sample's column and the gene ids"
    GENES_MISSING = (
        "{count} of the model's {total} genes are missing, such as {example}; use the same gene "
        "ids, or for another platform train with <probes> and <adapt-to>"
    )
    MARKER_GENES_MISSING = (
        "{share:.0%} of the genes that tell the classes apart are missing; add them, or train with "
        "<shared-with>"
    )
    NOT_COUNTS = (
        "the model needs read counts, and negative values are none; give the counts, not logs"
    )
    ALL_THE_SAME = "nearly all values are the same; check the sample's column"
    OTHER_SCALE = (
        "the values are on another scale than in training ({levels}); process them as the training "
        "samples were, or train with <adapt-to> or <ranks>"
    )
    LEVELS = (
        "median {median:.3g} and spread {spread:.3g}, against {least:.3g} to {most:.3g} and "
        "{narrowest:.3g} to {widest:.3g}"
    )
    AT_THE_SAME_DEPTH = "at the same depth, {levels}"


class Obstacle(Code):
    """Why a model is not adapted to another cohort."""

    TOO_FEW_SAMPLES = "it has {count} samples, and {needed} are needed"
    CLASSES_OVERLAP = (
        "the classes overlap too much to tell a bias of the platform from another mix of classes"
    )
    OTHER_MIX = "it seems to differ only in its mix of classes"
    CLASS_MISSING = "it seems to hold few or no samples of some class"


class Notice(Code):
    """What was done to the data, and what to make of an answer."""

    # Samples
    LABELS_FOUND = "{joined} The labels are in {column!r}."
    GROUPED = "Samples with the same {column!r} stay in one fold."
    UNLABELLED_LEFT_OUT = "{count} samples have no label and were left out: {samples}."
    CLASSES_LEFT_OUT = "Classes that were not chosen were left out: {classes}."
    EMPTY_LEFT_OUT = (
        "{count} samples are nearly empty, or all one value, and were left out: {samples}."
    )
    WITHOUT_PATIENT = "These samples have no patient, and count as independent: {samples}."
    WITHOUT_BATCH = "These samples have no batch, and count as one batch: {samples}."
    COPIES = (
        "{count} samples are copies or near copies of others, as if one specimen was measured "
        "again. Each set counts as one case, and stays in one fold: {sets}."
    )
    COPIES_DISAGREE = "These copies or near copies have different labels; check them: {sets}."
    RARE_CLASSES = "Too few samples to learn well: {classes}. <classes> can leave them out."

    # Genes
    ALL_PROBES_MAPPED = "{count} of the {total} ids are probes in the probe map."
    SOME_PROBES_MAPPED = (
        "{count} of the {total} ids are probes in the probe map; the others are used as they are."
    )
    DATES_UNDONE = "Ids that a spreadsheet made into dates were undone: {ids}."
    BLANK_IDS_LEFT_OUT = "{count} ids that are blank or name no single gene were left out."
    REPEATS_AVERAGED = "{count} genes occur more than once; their values were averaged."
    GIVEAWAYS_LEFT_OUT = "Left out, as copies of the labels and not genes: {genes}."
    CLINICAL_LEFT_OUT = "Taken for clinical columns, and not used as genes: {columns}."
    SHARED_GENES_KEPT = "Kept the {count} genes that {name} has too."

    # Values
    COUNTS = (
        "The values look like read counts. Each sample was divided by its sequencing depth, "
        "measured against the typical counts of the training samples."
    )
    LOGGED_COUNTS = (
        "The values look logged, but the samples' levels differ, as those of log2(count + 1) do. "
        "The log was undone, and each sample was divided by its depth, measured against the "
        "typical values of the training samples."
    )
    LEVELLED_INTENSITIES = (
        "The values look like intensities or estimated counts, not yet logged. Each sample was "
        "divided by its depth or brightness, measured against the typical values of the training "
        "samples."
    )
    INTENSITIES = "The values look like intensities, not yet logged. Negative ones count as 0."
    RATIOS = "The values look like ratios, not yet logged."
    LOGS = "The values look logged already, and were not logged again."
    RANKS = "Each sample's values were replaced by their ranks, from 0 to 1."
    MISSING_FILLED = "{count:,} missing values ({share:.1%}) took their gene's training median."

    # Another cohort
    ADAPTED = (
        "The model was adapted to {count} samples of {name}, taken to be {mix}. If that cannot be "
        "right, train with <ranks> instead. Use it only for samples that were measured and "
        "processed as those were."
    )
    ADAPTED_IN_PLACE_OF_RANKS = "{adapted} The correction takes the place of <ranks>."
    NOT_ADAPTED = (
        "The model was not adapted to {name}: {obstacle}. It uses each sample's ranks, which need "
        "no correction."
    )
    SHIFTED = (
        "Most of these samples are unlike the training samples, so the whole cohort has shifted, "
        "as happens with another lab or platform. A sample was referred only if its class is "
        "doubtful or it stands out within this cohort. Check the answers on samples whose class "
        "you know. Training with <adapt-to> this matrix helps, unless it declines."
    )
    SHIFTED_SIGNATURE = (
        "Most of these samples are unlike the training samples, so the whole cohort has shifted, "
        "as happens with another lab or platform. That misleads a short signature, so they stay "
        "referred. Train it with <adapt-to> this matrix, or without <genes>."
    )
    ONE_SIDED = (
        "Nearly all samples were given one class. A shift alone can cause that, so do not trust "
        "these answers unless you expected it."
    )

    # Prevalence and cuts
    FOR_PREVALENCE = "The probabilities are for the stated mix: {mix}."
    ASSUMED_MIX = (
        "These are for {mix}. Where a class is rarer than that, its probabilities are too high. "
        "<prevalence> gives them for your own mix of cases."
    )
    ABOUT_CUTS = (
        "To miss fewer samples of a class, call it at a lower probability. A sensitivity is listed "
        "if the class has enough cases to place its cut: 9 for 90%, and 19 for 95%. Training with "
        "<sensitivity> stores such a cut in the model. Check it on another cohort."
    )
    CUT_PLACED = (
        "To find {sensitivity:.0%} of {name}, the model calls it from a probability of {cut:.3g}. "
        "In cross-validation that left a specificity of {specificity:.1%}. Check both on another "
        "cohort, above all if it is from another lab."
    )
    CUT_USED = (
        "{name} is called from a probability of {cut:.3g}, before any <prevalence>, as the model "
        "was trained with <sensitivity>. A call need not be the likeliest class."
    )

    # Testing a frozen model
    SEEN_LEFT_OUT = (
        "{count} samples, or their patients, were in the training set and were left out: {samples}."
    )
    HAS_SEEN_THE_VALUES = (
        "The model was trained with <adapt-to>: it has seen the values of that cohort, but none of "
        "its labels."
    )
    NOT_CLASSIFIED = (
        "{count} samples could not be classified and count as referred and not right; "
        "predictions.csv says why: {samples}."
    )


class Recipe(Code):
    """The parts of the instructions for scoring a signature by hand."""

    WEIGH = (
        "For each class, multiply each gene's weight by {value}. Add these and the intercept. The "
        "highest sum wins, and a class's probability is exp(sum) over the total of all classes."
    )
    VALUE_AS_GIVEN = "its value as given"
    RANK = (
        "its rank in the sample among the n genes in ranked_genes.csv (which "
        "<expression evaluate> writes with <genes>), as (rank - 0.5) / n, with ties taking their "
        "mean rank"
    )
    LOG_OF_COUNT = "log2(count / depth + {offset:.6g})"
    COUNT_FROM_LOG = "{value}, where count is 2 to the power of the value given, less 1"
    LOG_OF_VALUE = "log2(value + {offset:.6g}), with negative values as 0"
    WITH_DEPTH = (
        "{recipe} A sample's depth is the median of count / typical over the genes in "
        "depth_genes.csv, which <expression evaluate> writes with <genes>."
    )
    WITH_CORRECTION = (
        "{recipe} These weights are for the training cohort's values. The new cohort's need the "
        "stored correction first, so score those with <expression predict>."
    )
