"""What users are told about the files of matrices and labels."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a matrix or a table of labels is refused."""

    # Any matrix
    UNKNOWN_DIRECTION = "<genes-in> {given}: give rows or columns"
    NO_SUCH_SHEET = "{path}: has no sheet {sheet!r}; choose from {sheets}"
    NO_NUMBERS = "{path}: holds no table of numbers; give a matrix of genes and samples"
    TOO_MANY_VALUES = "{path}: has more than {limit:,} values; keep fewer genes or samples"
    SAMPLE_WITHOUT_ID = "{path}: sample {number} has no id; give it one"
    SAMPLE_IDS_REPEAT = "{path}: sample ids repeat ({samples}); make each one unique"
    NOT_A_MATRIX = (
        "the matrix: is of the type {kind}; give a path, an AnnData, or a DataFrame with the ids "
        "of samples and genes"
    )

    # Plain tables
    NO_COLUMN_OF_NUMBERS = (
        "{path}: holds no column of numbers; give a matrix with a row of ids above it and a column "
        "of ids beside it"
    )
    NO_HEADER = "{path}: has no header row; give a matrix with ids above and beside it"
    FIRST_ROW_IS_VALUES = "{path}: its first row holds values; put a row of sample ids above it"
    FIRST_COLUMN_IS_VALUES = "{path}: its first column holds values; put a column of ids before it"
    FIRST_COLUMN_IS_A_SAMPLE = (
        "{path}: its first column is a sample; put a column of gene ids before it"
    )
    ROW_TOO_LONG = (
        "{path}: the row of {row!r} has more cells than the header; check its separators and "
        "quotation marks"
    )
    LAST_ROW_CUT_SHORT = "{path}: its last row is cut short; download or copy the file again"
    NOT_A_NUMBER = (
        "{path}: {cell!r} at {row!r}, {column!r} is not a number like the others; correct it, or "
        "empty the cell"
    )

    # Other programs' formats
    BAD_ARFF_SAMPLE = (
        "{path}: sample {number} cannot be read ({cause}); save the file again as dense ARFF"
    )
    GCT_WITHOUT_SIZE = "{path}: line 2 should give a GCT file's rows and columns; mend it"
    GEO_WITHOUT_TABLE = "{path}: holds no data table; download the series matrix or the GDS file"
    GEO_CUT_SHORT = "{path}: is cut short before the end of its table; download it again"
    GEO_TABLE_EMPTY = (
        "{path}: its table is empty, as GEO leaves it for RNA-seq; use the series' supplementary "
        "file of counts"
    )
    NEEDS_H5PY = "{path}: reading h5ad needs h5py; in a clone, run: pip install '.[h5ad]'"
    NOT_H5AD = "{path}: cannot be read as h5ad ({cause}); write it again with anndata"
    H5AD_WITHOUT_X = "{path}: has no matrix X; copy the layer that you want into X, and save it"

    # Labels
    NOT_CLS = (
        "{path}: is not a CLS file of classes; it needs a line of counts, '# name name' and a line "
        "of labels"
    )
    CLS_OF_OTHER_SIZE = (
        "{path}: has {labels} labels but the matrix has {samples} samples; give the CLS file made "
        "for this matrix, or say which way it lies with <genes-in>"
    )
    CLS_LABEL_WITHOUT_NAME = "{path}: label {label} has no name on line 2; add the name"
    CLS_ORDER_AMBIGUOUS = (
        "{path}: its first labels are {labels}, in that order, which GSEA and GenePattern name "
        "differently; write the class names in place of the numbers"
    )
    LABELS_OF_OTHER_SIZE = (
        "{path}: has no ids, and not one value for each of the matrix's {samples} samples; give a "
        "Series whose index holds the ids"
    )
    SAMPLE_LISTED_TWICE = (
        "{path}: sample {sample} is listed twice, with {first!r} and {second!r}; keep one"
    )
    WHICH_MARKER = "{path}: has rows for {first} and for {second}; choose one with <marker>"
    NO_SUCH_MARKER = "{path}: has no rows for {marker!r}; give <marker>, one of {markers}"
    NO_MARKERS = "{path}: has no column 'marker'; leave out <marker>"
    NO_ID_MATCHES = (
        "{path}: none of its ids ({ids}) is a sample of the matrix ({samples}); use the same ids "
        "in both"
    )
    TWO_ID_COLUMNS = (
        "{path}: columns {first} and {second} could both hold the samples' ids; name the right one "
        "'sample'"
    )
    NO_LABELS = "{path}: has ids but no labels; add a column named label"
    NO_SUCH_COLUMN = "{path}: has no column {column!r}; give <label-column>, one of {columns}"
    LABEL_COLUMN_UNCLEAR = (
        "{path}: does not show which column holds the labels; give <label-column>, one of {columns}"
    )


class Notice(Code):
    """How a file was read."""

    SHEET_USED = "The matrix is on the sheet {sheet!r}."
    GCT_OF_OTHER_SIZE = (
        "The file declares {declared_genes} genes and {declared_samples} samples, but holds "
        "{genes} and {samples}."
    )
    CLASSES_FOR_IDS = "Where sample ids belong the file has classes: the annotation 'class'."
    TEXT_ABOUT_GENES = "Read as text about the genes, not as samples: {names}."
    COUNTERS_LEFT_OUT = "Left out, as counts of unassigned reads and not genes: {names}."
    JOINED = "Joined {name} to {count} samples on the column {column!r}."
    JOINED_LOOSELY = "{joined} Its ids are written differently: {written} was taken to be {sample}."
    UNMATCHED_IDS = "{count} of its ids match no sample, or several: {ids}."
