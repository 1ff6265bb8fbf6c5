"""What users are told about files that are read or written."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a file is refused."""

    # Any file
    NO_SUCH_FILE = "{path}: no such file; give the path of a file"
    IS_A_FOLDER = "{path}: is a folder; give the path of a file"
    TOO_LARGE = (
        "{path}: holds more than the limit of {megabytes:,} MB; check that it is the right file, "
        "or split it"
    )
    EMPTY = "{path}: is empty; check that it was saved or copied whole"
    CUT_SHORT = "{path}: is cut short or damaged; download or copy it again"

    # Tables
    NOT_TEXT = "{path}: is not a text table; save it as CSV (UTF-8) or .xlsx"
    NOT_SPLIT = (
        "{path}: cannot be split into cells near line {line} ({cause}); look for an unclosed "
        "quotation mark"
    )
    NOT_A_WORKBOOK = "{path}: cannot be read as a workbook ({cause}); save it again as .xlsx or CSV"
    NO_ROWS = "{path}: has a header but no rows; check that it was saved whole"
    NO_HEADER = "{path}: needs a header row with {required}, but has {headings}; name the columns"
    COLUMN_TWICE = "{path}: has two columns for {column}; keep one"
    ROW_TOO_LONG = "{path}: row {row} has more cells than the header; check its commas"
    IN_ROW = "{path}: row {row}: {problem}"

    # Numbers
    DECIMALS_OR_THOUSANDS = (
        "{path}: {cell} could have decimals or thousands; save the numbers without thousands "
        "separators"
    )
    NOT_A_NUMBER = "{where} is {text!r}; give a number from {low:g} to {high:g}"
    NOT_A_WHOLE_NUMBER = "{where} is {text!r}; give a whole number from {low:g} to {high:g}"

    # Models
    NOT_A_MODEL = (
        "{path}: is not an arrayscore model, or is cut short or damaged; copy it again, or make "
        "one with {command}"
    )
    NEWER_MODEL = (
        "{path}: was written by arrayscore {version}, in a newer format; upgrade arrayscore"
    )
    OTHER_KIND_OF_MODEL = "{path}: is a model for {kind}, not {wanted}; give one made by {command}"

    # Outputs
    NOT_WRITABLE = "{path}: cannot be written in {folder}; give another place with <output>"
    OUTPUT_IS_AN_INPUT = "{path}: is also an input and would be lost; give another <output>"
    OUTPUT_IS_NO_MODEL = "{path}: exists and is not a model; give a new file name with <output>"
    OUTPUT_IS_NO_FOLDER = "{path}: is a file or a study; give a folder of its own with <output>"
    OUTPUT_IS_ANOTHER_REPORT = (
        "{path}: is another command's report, and would be lost; give another folder with <output>"
    )


class Notice(Code):
    """What is worth knowing about a file that was written."""

    OPEN_ELSEWHERE = "note: {path} is open in another program and is now out of date; see {copy}"


class Place(Code):
    """Where something stands in a file, to begin another message."""

    CELL = "{path}: row {row}: {column}"
