"""What can be wrong with a sheet of scores, and how it was read."""

from arrayscore.errors import Code

_NAME_SPOTS = "name spots as spots.csv does, or import a sheet in the map's shape"


class Problem(Code):
    """Errors."""

    # A cell
    NOT_A_WORD = "{where} is {text!r}; give {words}"
    NOT_A_RANGE = "{where} is {text!r}; give a number from 0 to 100, or one like <1"
    SKIPPED_LEVEL = "{where} is {level}, which {score} cannot be; give one of {levels}"
    NULL_OR_MISSING = (
        "{where} is {text!r}, which may be p53's null pattern or no value; write null pattern, or "
        "empty the cell"
    )
    # A column
    MAY_BE_SHARES = (
        "{path}: most percents are under 1, so they may be shares; write 35 for 35%, without the "
        "percent format"
    )
    WHICH_PROPORTION = (
        "{path}: its column {heading!r} could be Allred's (0 to 5) or the Quickscore's (1 to 6); "
        "name it allred_proportion or quickscore_proportion"
    )
    # A row
    NAMES_NO_SPOT = "names no spot; " + _NAME_SPOTS
    UNKNOWN_SPOT = "{name} is no spot of the study; give slide and spot as spots.csv has them"
    SEVERAL_SPOTS = "{name} fits {count} spots; give slide and spot as spots.csv has them"
    SEVERAL_CORES = (
        "{name} fits {count} spots ({spots}), and each has its own {score}; give a row for each, "
        "with slide and spot as spots.csv has them"
    )
    LISTED_TWICE = "{name} is listed twice; keep one row"
    ANOTHER_ID = "{spot} is {column} {known} in the study; " + _NAME_SPOTS
    NO_TISSUE = "{spot} has no tissue in the study; " + _NAME_SPOTS
    MAP_OR_SCAN = (
        "the slide shows the map {lies}, so {spot} could be a place on the map or on the scan; "
        "add the slide or patient column of spots.csv, or import a sheet in the map's shape"
    )
    # The sheet
    UNKNOWN_SLIDE = "<slide>: the study has no {slide!r}; give one of {known}"
    UNKNOWN_SCORE = "<score>: {score!r} is not known; give one of {known}"
    NO_ROWS = "{path}: has headings but no scores below them; check that it was saved whole"
    NO_SCORES = "{path}: holds no scores; name its columns {known}"
    UNKNOWN_HEADING = "{path}: its column {heading!r} names no known score; say which with <score>"
    HEADING_CONTRADICTS = (
        "{path}: its column {heading!r} names another score than <score> does; correct one of them"
    )
    NO_KEY_COLUMN = (
        "{path}: has no column named spot, core or patient; if it is shaped like the map, say what "
        "it holds with <score>, one of {known}"
    )
    NOT_FOR_SLIDE = "{path}: for {slide}: {problem}"
    OF_ANOTHER_MARKER = (
        "{path}: gives {score} results for {slide}, whose marker has none; name the slide with "
        "<slide>"
    )
    SHAPED_FOR_SEVERAL = "{path}: a sheet in the map's shape is for one slide; name it with <slide>"
    SHAPED_WITHOUT_MAP = (
        "{path}: a sheet in the map's shape needs a whole slide that was scored with its <map>; "
        "give a table with a row for each spot"
    )
    SHIFTED = (
        "{path}: its scores do not stand in the same cells as the ids of the slide's map; copy the "
        "map's sheet and overwrite its ids"
    )


class Notice(Code):
    """Notices."""

    READ = "{name}: read {fields} for {count} {count:spot|spots}"
    SCORES_CONTRADICT = (
        "{name}: the scores given for {spots} contradict each other; check them in the sheet"
    )
    UNREAD_COLUMNS = "{name}: these columns were not read: {headings}"
    TAKEN_AS_QUICKSCORE = "for Allred's proportion, give <score> allred_proportion"


class Place(Code):
    """Where a value stands, to begin a message."""

    IN_SHAPE = "{path}: row {row}, column {column}: {field}"
