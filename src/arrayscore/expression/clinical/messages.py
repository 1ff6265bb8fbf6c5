"""What users are told about clinical columns."""

from arrayscore.errors import Code


class Problem(Code):
    """Why they cannot be used."""

    NO_SUCH_COLUMN = "{path}: has no column {column!r}; give {option}, one of {columns}"
    NO_COLUMNS = "{path}: has no column {column!r}; give a table that has it with <labels>"
    OF_SAMPLE = "{path}, sample {sample}: {problem}"
    WORD_AMONG_NUMBERS = (
        "{heading} has {words} among numbers; correct that, name codes for unknown with <unknown>, "
        "or make categories of the column with <categories>"
    )
    NOT_A_COVARIATE = "<categories>: {heading} is not read; name it with <adjust> too"
    TOO_FEW_COMPLETE = (
        "<adjust>: only {count} {count:sample has|samples have} all of {columns}, too few to "
        "compare models; leave out the column that is most often unknown"
    )
    NONE_VARIES = (
        "<adjust>: every sample has the same {columns}, so there is nothing to compare the genes "
        "with; name other columns, or leave it out"
    )
    NOT_KEPT = (
        "<adjust>: only a survival model keeps clinical columns; leave it out here, and give it to "
        "<expression evaluate>"
    )
    MODEL_HAS_NONE = "{path}: was trained without <adjust>; leave out <clinical>"
    MODELS_COLUMNS_ABSENT = "{path}: lacks {columns}, which the model needs; add or rename them"
    NOT_NUMBERS = "{path}: {heading} has words, and the model learned it as numbers; code it alike"


class Notice(Code):
    """How they were used."""

    AS_NUMBERS = "Taken as numbers, with the same effect for each step: {columns}."
    CONSTANT = "The same in every sample, and so of no help to the clinical model: {columns}."
    INCOMPLETE = (
        "Not in the comparison with {columns}, for lack of one: {count} {count:sample|samples}, "
        "{samples}."
    )
    NO_CLINICAL_RISK = (
        "With one of {columns} unknown, or in a category that training had not, {count} "
        "{count:sample gets|samples get} a risk from the genes only: {samples}."
    )
    KEPT = (
        "The model also holds Cox models of {columns}, alone and with the genes. <expression "
        "predict> gives their risks with <clinical>."
    )
