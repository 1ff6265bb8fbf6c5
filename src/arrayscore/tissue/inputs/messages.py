"""What users are told about the images, options and files that they give."""

from arrayscore.errors import Code


class Problem(Code):
    """Why input is refused."""

    # Options
    TWO_SCALES = "<mpp> and <spot-diameter> both set the scale; give only one"
    BAD_CUTOFF = (
        "<cutoff>: {given!r} is not one or more rising percentages between 0 and 100; give "
        "20, 2.5 or 1,50; for PD-L1 also cps:10; or none, or guideline"
    )
    UNKNOWN_WORD = "{where}: {given!r} is not known; give one of {known}"
    BAD_THRESHOLD = (
        "{where}: {given!r} is not one DAB density or three rising ones; give 0.2, or "
        "0.2,0.4,0.6 for weak, moderate and strong, or default"
    )
    OPTIONS_OF_ONE_SLIDE = (
        "<orientation>, <grid>, <area> and <regions> belong to one slide; use <manifest>"
    )
    OPTIONS_OF_ONE_MARKER = (
        "<stain>, <cells>, <threshold>, <scores> and <rules> belong to one marker; give them in "
        "the manifest"
    )
    CUTOFF_OF_ONE_MARKER = (
        "<cutoff>: belongs to one marker; set it with <tissue report> and <marker>"
    )
    NO_RULE_SETS = "{marker} has no rules to choose among, as HER2 has; leave out <rules>"
    NO_CUTOFF = "<cutoff>: HER2 is scored from 0 to 3+, and has no cut-off; see <threshold>"
    NO_CPS = "<cutoff>: {marker} has no combined positive score here; give a percentage"
    LOSS_OF_OTHER_CELLS = (
        "<scores>: loss is judged in tumour cells, beside the others; set <cells> to tumour"
    )
    SLIDE_WITHOUT_THRESHOLD = "<slide>: says whose <threshold> to set; give that too"

    # Markers
    MARKER_GIVEN_TWO_WAYS = "{marker}: is given the {what} {values}; give one"
    UNKNOWN_MARKER = (
        "<marker>: {label!r} is not known. For a new marker, say where it stains with "
        "<stain> {stains}"
    )
    MISSPELT_MARKER = (
        "<marker>: {label!r} is not known. Did you mean {close}? For a new marker, say where it "
        "stains with <stain> {stains}"
    )
    UNKNOWN_SLIDE = "<slide>: the study has no {slide!r}; give one of {known}"
    MARKER_NEEDED = "<marker>: is needed here, as one of the study's markers: {known}"
    THRESHOLDS_IN_ONE_FOLDER = (
        "{folder}: {first} and {second} would have different thresholds, but one folder's spot "
        "files of a marker and block share theirs; give them the same, or put them in two folders"
    )

    # The manifest
    MANIFEST_WITH_SLIDE_OPTIONS = (
        "{path}: orientation, grid, area and regions belong to one slide; give them in its row"
    )
    LISTED_FILE_MISSING = "{file} does not exist; give paths from the manifest's folder"
    FAILED_FORMULA = "its {column} is the spreadsheet error {text}; mend the cell, or empty it"
    ROW_WITHOUT_ITS_SLIDE = (
        "its path is empty or was listed before; give each slide one row, or one for each of its "
        "arrays, with its number in the column array"
    )

    # Images
    MISNAMED = "{path!a}: the name is not valid UTF-8; rename it"
    GIVEN_TWICE = "{path}: is given twice; list it once"
    CRASHED = "{name}: reading it crashed a worker; export it again"
    SPOTS_TOO_SMALL = "{name}: its spots are only {width:.0f} µm wide; check <mpp>"
    UNUSABLE = "{problem}"
    NOT_IN_STUDY = (
        "{path}: no spot of the study comes from here; give an image or folder as it was scored"
    )

    # Arrays and specimens
    BAD_ARRAY = "<array>: {given} is not a number from 1 to {most}; the first array is 1"
    BAD_AREA = "{where}: {given!r} is no area; give x,y,width,height in the slide's pixels, or all"
    ARRAY_OF_WHOLE_SLIDE = "<area> all makes the whole slide one array; give it without <array>"
    WHICH_ARRAY = (
        "{name}: is parted into arrays ({arrays}), and a map, block or grid belongs to one; say "
        "which with <array>, or give <area> all if the whole slide is one array"
    )
    NO_SUCH_ARRAY = "{name}: no array {number} was found on it; outline that array with <area>"
    ARRAY_NOT_IN_STUDY = "{path}: the study has no array {number} of it; check <array>"
    NO_GRID_IN_AREA = (
        "{name}: no grid of spots was found in the area {area}; outline a whole array, within the "
        "slide's {bounds}, or give its <grid>"
    )
    ARRAYS_OVERLAP = (
        "{name}: some spots would be in array {number} and in another too; outline the arrays "
        "apart with <area>, and say which is meant with <array>"
    )
    SLIDE_HAS_CHANGED = (
        "{name}: the file has changed since its grid was found; score it again, and then correct "
        "its grid"
    )
    SPECIMEN_WITH_GRID = (
        "{name}: one specimen has no <grid>, <array> or <area>; give those or <specimen>, not both"
    )

    # Maps
    PATIENTS_WITHOUT_MAP = "{patients}: says whose a map's cores are; give <map> too"
    RANGE_WITHOUT_MAP = "<range>: says which cells of a map to read; give <map> too"
    ORIENTATION_WITHOUT_MAP = (
        "<orientation>: says how a map lies on a slide; give the slide and <map>"
    )
    CORES_BECOME_PATIENTS = (
        "{path}: has ids that were cores in this block's earlier map, whose patients are in "
        "{table}; give that with <patients>, or <patients> none if they are patients"
    )
    MAP_WITHOUT_POSITIONS = (
        "{path}: has names but no positions; give a slide's map as a grid, or with positions such "
        "as A1"
    )
    GRID_MAP_FOR_SPOT_FILE = (
        "{path}: is a grid, but {name} is a single spot; give a table with the columns image and "
        "patient, or score spot files by a command of their own"
    )
    ROW_FITS_TWO_FILES = (
        "{path}: one row fits both {first} and {second}; put the folder in its image column, or "
        "score each folder with its own map"
    )
    MAP_NAMES_NO_FILE = "{path}: names none of the spot files; put them in its image column"

    # Models
    MODEL_COPY_MISSING = (
        "{folder}: these images were scored with a trained model, of which the study has no copy; "
        "give it with <model>, or drop it with <model> none"
    )
    MODEL_OF_ANOTHER_MARKER = (
        "{path}: was trained on {trained_on}, not {marker}; train one on this marker, or score "
        "these slides without <model>"
    )
    MODEL_NEEDS_MARKER = "{path}: holds {markers}; say with <marker> which of them {name} shows"

    # Regions and marks
    NO_OUTLINE = "{path}: holds no outline; export the annotations as GeoJSON"
    UNCLEAR_REGIONS = (
        "{path}: it is not clear whether to score or leave out {classes}; class the annotations "
        "as Tumor or Ignore*"
    )
    UNCLEAR_IMAGE = (
        "{path}: it is not clear which image was marked; give <slide> with one of {known}"
    )
    NO_MARKS = (
        "{path}: has no points or outlines classed as Tumor, Normal, Stroma or Immune cells; "
        "class them so, and export them again"
    )
    ONLY_OTHER_CLASSES = (
        "{path}: has no points or outlines classed as Tumor, Normal, Stroma or Immune cells, only "
        "{classes}; class them so, and export them again"
    )
    NO_CELL_CHANGED = (
        "{path}: its cells are all as <tissue export> classed them; class those that are wrong as "
        "Tumor, Normal, Stroma or Immune cells, and export them again"
    )
    UNCLEAR_WHO_CLASSED = (
        "{path}: has cells classed {classes}, which may be a machine's classes and not yours; "
        "export only the cells that you classed"
    )
    MARK_WITHOUT_POINT = "needs x and y, in the image's pixels"
    UNKNOWN_CELL_TYPE = "{given!r} is no cell type; give {known}"
    MARK_ON_UNKNOWN_SPOT = "the study has no measured spot {name}; name it as spots.csv does"
    MARK_ON_SEVERAL_IMAGES = "it could be on several images; give both slide and spot columns"
    MARK_OUTSIDE = (
        "x and y lie outside {name}; give them in pixels of the whole image, as cells.csv.gz does"
    )


class Notice(Code):
    """What was read, and what is worth knowing about it."""

    # Images
    FORMAT_NOT_READ = "{path}: left out, since {suffix} files are not read"
    SCALE_FROM_DIAMETER = "{folder}: {mpp} µm a pixel, from the spots' diameter"
    OTHER_SCALE_RECORDED = (
        "{name}: records {recorded:.4g} µm a pixel, but is scored at your {mpp:g}; <mpp> changes "
        "that"
    )
    SEVERAL_ARRAYS = (
        "{name}: shows {count} arrays, each with a grid of its own; give each its map with "
        "<array>, or give <area> all if they are one array"
    )
    ARRAYS_LEFT_OUT = (
        "{name}: shows {count} more {count:array, which is|arrays, which are} not scored; see "
        "<array>"
    )
    BLOCKS_MAP_NOT_TAKEN = (
        "{folder}: has no map, so its spots count for no patient. Block {block} has one, {name}; "
        "if these files are named as it says, give it with <map>"
    )
    SETTING_REPLACED = (
        "{count} {count:image|images} had another {setting} in an earlier run; this run's replaces "
        "it"
    )
    REMOVED_IMAGES_RETURN = (
        "{count} {count:image that was|images that were} removed from the study "
        "{count:returns|return} with the marker, block and map that {count:it|they} had, where you "
        "give no other"
    )

    # Markers and models
    NEW_MARKER = "{label} is taken for a new marker. If you meant {close}, score it again so"
    SLIDES_KEEP_THRESHOLDS = (
        "{count} {count:slide keeps its|slides keep their} own thresholds; change those with "
        "<slide>"
    )
    MODEL_AS_BEFORE = "the trained model is used as before; <model> none drops it"
    MODEL_LESSONS_LEFT_OUT = (
        "the model's taught cell types are left out, since an earlier release measured their "
        "cells. Score the taught study again, and train it again to get them back"
    )
    MODEL_QUICKSCORE_LEFT_OUT = (
        "the trained Quickscore is left out, since it was trained on nuclei as an earlier release "
        "found them; its classes are still used. Train it again to get it back"
    )
    MODEL_PROMISE_LAPSES = "the model's promised rate of wrong scores lapses with its Quickscore"
    MODEL_WITHOUT_SETTINGS = (
        "{name}: an earlier release made it, so it holds no thresholds or cut-offs. Give those "
        "here, or train it again from its study"
    )
    MODEL_THRESHOLDS_OLDER = (
        "{name}: its thresholds or intervals were set on cells as another release measured them; "
        "check them on a few spots"
    )
    MODEL_OF_OTHER_PIXELS = (
        "{name}: was made on slides of {sizes} µm a pixel, and these have {mpp:g}, as from another "
        "scanner"
    )
    MODEL_OF_OTHER_CHROMOGEN = (
        "{name}: was made on slides with the chromogen {made_on}, and these have {chromogen}, "
        "whose densities are others"
    )

    # Regions and marks
    REGIONS_TOUCH = "{name}: its regions touch {count} {count:spot|spots}"
    SPOTS_PASSED_OVER = (
        "{name}: has no region to score on {count} {count:spot, which is|spots, which are} scored "
        "whole and referred"
    )
    UNCLASSED_REGIONS = (
        "{name}: {names} have no class, so they are scored; class any to leave out as Ignore*"
    )
    SHAPES_LEFT_OUT = "{name}: {count} {count:shape was|shapes were} left out: {classes}"
    CELLS_UNCHANGED = (
        "{name}: {count} {count:cell is as it was|cells are as they were} exported, and "
        "{count:marks|mark} nothing"
    )
    SHAPES_ON_NO_SPOT = "{name}: {count} {count:shape lies|shapes lie} on no spot"
    COLUMNS_NOT_USED = "{name}: these columns were not used: {columns}"
    ROWS_WITHOUT_CELL_TYPE = "{name}: {count} {count:row has|rows have} no cell type"
    QUPATH_ORIGIN = (
        "{name}: is a table of QuPath's, so x and y count from the corner of the scanned area"
    )

    # The study after a run
    IMAGES_CHANGED = (
        "{count} {count:image|images} changed since the last run; {count:its|their} old results "
        "left the table"
    )
    CUTOFF_IN_USE = "all {marker} spots in this study use your cut-off of {cutoff}"
    NO_STATUS_IN_USE = "{marker} has no status in this study, as you asked with <cutoff>"
    HAS_NO_CUTOFF = "HER2 has no cut-off, and keeps the status that its score from 0 to 3+ gives"
    CUTOFFS_READ = "the cut-offs are {cutoffs}, and the statuses are {statuses}"
    CUTOFF_OVERRULES_LOSS = (
        "your cut-off makes the status of {marker}; for retained or lost, set <cutoff> to guideline"
    )
    LOOKS_RED = (
        "{slide}: {count} {count:spot looks|spots look} stained with a red chromogen; if so, set "
        "<chromogen> to red"
    )
    STAIN_WARNING = "{slide}: {words}"
    BATCH_WARNING = (
        "{slide}: {words}. <tissue batches> compares the slides, and <tissue correct> brings them "
        "in line"
    )
    BATCH_MAY_DIFFER = (
        "{slide}: its stain has {ratio:.0%} of the usual density, but its few patients could "
        "explain that, so it is not referred; look at it beside the others"
    )
    SCALE_WARNING = "{slide}: {words}, as <mpp>"
    UNNAMED_STAINS = (
        "stains without a name could be different markers, so their slides are not pooled; name "
        "them with <marker>"
    )
    SCORED_AS_SPECIMEN = (
        "{name}: shows no grid of spots, and was scored as one specimen. If it is a microarray, "
        "outline it with <area>, or give its <grid>"
    )
    IDS_RESTART = (
        "ids count from 1 in several blocks, so each block's are kept apart; say whose they are "
        "with <patients>"
    )
    IMAGES_GONE = (
        "{count} {count:image is|images are} gone but {count:its|their} rows stay, such as {path}; "
        "<tissue remove> drops rows"
    )
