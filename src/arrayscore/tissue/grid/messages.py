"""What users are told about grids, maps, and how a map lies on a slide."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a grid, a map or an option about them is refused."""

    # Choosing a map's sheet and block
    NO_MAP = "{path}: holds no map; give a grid of ids, or a table of position and id"
    NO_SUCH_SHEET = "{path}: has no sheet {sheet!r}; give <sheet>, one of {sheets}"
    SEVERAL_SHEETS = "{path}: has several sheets; give <sheet>, one of {sheets}"
    NO_SUCH_BLOCK = "{path}: has no block {block}; give <block>, one of {blocks}"
    SEVERAL_BLOCKS = "{path}: lists several blocks; give <block>, one of {blocks}"
    SEVERAL_MAPS = (
        "{path}: has the maps of several blocks, titled in {addresses}; give one block's cells "
        "with <range>, such as B2:M9"
    )
    NOT_A_RANGE = "<range>: {text!r} is not a range of cells; give one such as B2:M9"

    # Reading a map
    NO_IDS = "{path}: holds no ids; give a grid of ids, or a table of position and id"
    MAP_TOO_LARGE = (
        "{path}: has over {limit} rows or columns; name the columns position and patient if it is "
        "a long table"
    )
    IDS_BECAME_DATES = (
        "{path}: {addresses} hold dates, which a spreadsheet makes of ids such as 11-21; format "
        "the cells as text and type the ids again, or leave them out with <range>"
    )
    POSITIONS_BECAME_DATES = (
        "{path}: a spreadsheet turned positions such as 1-1 into dates; format that column as "
        "text and enter them again"
    )
    FAILED_FORMULAS = (
        "{path}: {addresses} hold a formula that gives an error or no value; type the ids there, "
        "or x where there is no core"
    )
    UNCLEAR_DITTOS = "{path}: it is not clear which id {addresses} repeat; type the ids in full"
    HEADERS_OR_IDS = (
        "{path}: {texts}… could be headers or ids; label both rows and columns, with the corner "
        "cell empty"
    )
    NO_CORE_IS_LINKED = (
        "{path}: none of its ids is a core in the table of patients; use the same ids in both"
    )

    # One row of a long table, or of a table of patients
    ROW_WITHOUT_BLOCK = "has no block, though other rows have; fill it in on every row"
    NO_POSITION = "{id} has no position; give one such as A1"
    LISTED_TWICE = "{place} is listed twice with different ids; keep one"
    TWO_PATIENTS = (
        "core {core} has two patients; if ids restart in each block, add a column named block"
    )

    # A grid file
    NO_SPOT_ON_THE_GRID = "{path}: has no spot that is present and has a row and a column; mend it"
    ANOTHER_SLIDES_GRID = (
        "{path}: {bare} of its spots lie on bare glass, and {missed} of its absent ones on tissue; "
        "give this slide's own grid"
    )
    NOT_QPTMA = "{path}: is not QuPath's TMA data; export it again as .qptma"
    QPTMA_CUT_SHORT = "{path}: has {count} cores, not {width} × {height}; export it again"

    # One row of a grid file
    OUTSIDE_THE_SLIDE = "{spot} lies outside the slide; give this slide's own grid"
    PLACE_TWICE = "{spot} occurs twice; give each spot its own row and column"
    ON_ANOTHER_SPOT = "{spot} lies on another spot; correct its x and y"
    ROW_OR_COLUMN_ONLY = "has a row or a column but not both; give both, or neither"
    NO_PIXELS = "lacks {column}; give it in pixels"
    NOT_TRUE_OR_FALSE = "present is {text!r}; write true or false"

    # Finding a slide's grid, and laying the map on it
    UNKNOWN_ORIENTATION = "{where}: {text!r} is not known; give one of {orientations}"
    FLUORESCENCE = "{path}: is fluorescence, on which no grid is sought; give a brightfield scan"
    NO_GRID = (
        "{path}: no grid of spots was found on this slide; if it is a tissue microarray, "
        "give its grid with <grid>, and if it is one spot or specimen, score it without a grid map"
    )


class Doubt(Code):
    """Why a spot's place is doubtful, or a map could not be laid. Studies keep these as text."""

    BETWEEN_LINES = "Its position is doubtful: it or its sector lies between rows or columns"
    UNCLEAR_STAGGER = "Its position is doubtful: the staggered lines do not show where they begin"
    SHARED_PLACE = "Its position is doubtful: another piece of tissue lies as near to it"

    MAP_TOO_SMALL = "the map is too small for its grid; check that it is this block's"
    CANNOT_LIE_SO = "the slide cannot show the map {lies}"
    STRAYS_AS_GIVEN = (
        "{lies}, {count} {count:spot lies|spots lie} where the map has no core; it may be another "
        "block's"
    )
    STRAYS_ANY_WAY = (
        "however it is laid, {count} {count:spot lies|spots lie} where the map has no core; it may "
        "be another block's"
    )
    SEVERAL_FITS = "its gaps cannot tell for sure how the map lies"
    MOST_CORES_ABSENT = "most of the map's cores are not on the slide, so it may be another block's"


class Notice(Code):
    """What was read or decided, and what to check."""

    ABOUT_FILE = "{file}: {note}"

    # How a map or a grid was read
    MAP_HOLDS = "{contents}"
    GRID_READ_FROM = "the grid was read from {first}:{last}"
    RESPELT = "{text!r} was read as {usual!r}"
    NOT_IDS = (
        "{texts} got no patient, being unlike the other ids or far too frequent. Name any that "
        "are controls with <controls>, patients with <ids>, and empty places with <gaps>"
    )
    TAKEN_FOR_TUMOUR = "these tissues are scored as the tumour: {tissues}"
    GRID_IN_FIGURES = "{spots} spots: {rows} rows, {columns} columns, {extras} off the grid"
    ARRAY_WRITTEN = "Array {number}, at {area}, has {figures}. Its grid is {path}"
    CHECK_PLACES = "check the place of {spots}, and then empty their doubt in grid.csv"

    # Which map a file has
    NOT_IN_THE_MAP = "{count} {count:file is|files are} not in the map, such as {example}"
    KEEPS_ANOTHER_MAP = (
        "{file}: is of block {block} too, but keeps another map; score it with <map>"
    )
    HAS_THE_NEW_MAP = "{file}: now has block {block}'s new map"
    LOSES_ITS_MAP = "{file}: loses block {block}'s map too"

    # How it lies
    SLIDE_SHOWS_THE_MAP = "the slide shows the map {lies}"
    SHOWS_THE_MAP = "{file}: shows the map {lies}"
    SHOWS_THE_MAP_BY_TISSUE = "{file}: shows the map {lies}, as its tissue matches {section}"
    SHOWS_THE_MAP_WITH_STRAYS = (
        "{file}: shows the map {lies}, as you said. But the map then has no core for the tissue "
        "at {spots}, so check the orientation"
    )
    NO_PATIENTS = "no patients were assigned: {cause}"
    CONFIRM_A_FIT = (
        "no patients were assigned: {cause}. Compare the pictures of the fits with the block, and "
        "confirm one on the app's Map page or with <orientation> NAME{choices}"
    )
    GIVE_A_FIT = (
        "no patients were assigned: {cause}. Compare the pictures of the fits with the block, and "
        "confirm one with <orientation> NAME{choices}"
    )
    LIKELIEST_FIT = ". The likeliest is <orientation> {label} (the map {lies})"
    POSSIBLE_FITS = ", one of {labels}"

    # Whether it is of its block
    UNLIKE_ITS_BLOCK = (
        "{file}: does not look like {section}, which has the same map, so its spots count for no "
        "patient. Check its block and map; if they are right, confirm it on the app's "
        "Map page"
    )
    NOT_SHOWN_TO_MATCH = (
        "{file}: could not be shown to match {section}, which has the same map, so its spots "
        "count for no patient. Check its block and map; if they are right, confirm it on the "
        "app's Map page"
    )
