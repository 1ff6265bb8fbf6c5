"""What is said of changes, of their previews and of the history."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a change is refused."""

    CHANGED_MEANWHILE = (
        "{folder}: {reader} changed the study meanwhile, so the preview no longer holds and "
        "nothing was done; try again"
    )
    SPOT_CHANGED = "This spot has changed since you saw it, so nothing was stored; look again"
    NO_SUCH_SPOT = "The study has no such spot; reload the page"
    ANOTHER_RUN = "{folder}: another run is scoring this study; let it end first"
    NOTHING_TO_UNDO = "{folder}: has no change to take back"
    NO_DECISION_TO_UNDO = "You have no decision to undo"
    NOTHING_TO_REDO = "There is nothing to redo: only an undo with no change after it can be redone"
    NO_SUCH_CHANGE = (
        "Line {number} of the history is not there, was taken back, or is itself an undo; see "
        "<tissue history>"
    )
    LATER_CHANGE = (
        "That cannot be done, since {reader} later {deed} (change {number}); take that back first"
    )
    UPGRADE_IS_FINAL = (
        "{folder}: its upgrade cannot be taken back here; the study as it was before is kept in "
        "{copy}"
    )
    FROM_EARLIER_RELEASE = (
        "Change {number} was made by an earlier release, which kept too little to take it back; "
        "set it again as you want it"
    )
    NO_IMPORT = (
        "{path}: {reader} has no import of it to take back; give the same <reader>, <sitting> and "
        "<not-blind> as when it was imported"
    )
    NO_MARKS = (
        "{path}: {reader} has no marks from it to take back; give the same <reader> as before"
    )
    NO_MARKS_TO_SPREAD = "{path}: has no marked cells; mark some at the desk first"
    MARKS_ON_NO_NUCLEUS = (
        "{path}: most of its marks lie on no nucleus; check that it belongs to this image, and "
        "that x and y are in pixels and not µm"
    )
    NOT_A_ZIP = "{path}: the report is packed as a zip; end the name in .zip"
    NOTHING_TO_SAMPLE = "{marker}: has no analysed spot with tissue; score its slides first"
    LIST_EXISTS = "{path}: is there already, and may hold scores; give the list another name"
    EMPTY_SAMPLE = "<size>: a sample needs a spot or more; 40 is usual"
    IN_STUDY = "{folder}: {problem}"


class Notice(Code):
    """What a change has read or done, besides its effect on the patients."""

    WILL_UPGRADE = (
        "{folder}: is of study format {old_format}. Changing it upgrades it, and first copies its "
        "store and tables to {copy}"
    )
    NO_TABLE_TO_COMPARE = (
        "{folder}: has no patients.csv, so it cannot be said whose results the upgrade changes"
    )
    MARKS_REACH_OTHERWISE = (
        "{folder}: its marks now reach only as far as they show a gain. Other cells are counted "
        "than before in {names}"
    )
    EDITED_FILE_KEPT = (
        "{name}: was edited, and is kept as {kept_name}. Edits there never reach the study; "
        "give scores with <tissue import> or at the review desk"
    )
    TABLES_WERE_BEHIND = "The tables were written by another release. By today's rules:"
    MEASURED_OTHERWISE = (
        "an earlier release measured other spots of the same marker, on {names}. "
        "Score those again, or they stay referred"
    )
    TO_ANALYSE = "{spots} would be analysed"
    AWAIT_ANALYSIS = "the results of {patients} would follow from that analysis: {names}"
    OVERRULES = "it overrules other readers on {count} {count:spot|spots}; <undo> takes it back"
    ONLY_COMPARED = (
        "these scores are kept to validate and calibrate, and the tables keep the machine's; "
        "<not-validation> puts them in the tables"
    )
    REPLACES_MACHINE = (
        "these scores replace the machine's in the tables, on {count} of its {total} "
        "{total:spot|spots}; to use them only to validate and calibrate, import them with "
        "<validation> instead"
    )
    SAMPLE_DRAWN = "{marker}: {count} of its {total} spots with tissue are drawn, at random."
    FITTED_AFRESH = (
        "The earlier calibration has seen these spots, so this one starts again from the "
        "thresholds before it."
    )
    INTERVALS_LAPSE = (
        "{marker}: its fitted intervals do not hold after this, so the built-in ones come back. "
        "Calibrate to fit them again."
    )
    FIT_GIVEN_UP = "The fit shows no clear gain any more, so those thresholds come back."
    OTHER_MARKS_STAY = (
        "{name}: its earlier marks on {count} other {count:spot|spots} stay; <undo> takes back one "
        "import at a time"
    )
    MARKS_MISSED = (
        "{name}: {missed} of {count} points are over {reach:g} µm from any nucleus that was "
        "found, and mark nothing"
    )
    TAKES_BACK = "This takes back change {number}: {reader} {deed}"
    REDOES = "This makes change {number} again: {reader} {deed}"


class Deed(Code):
    """What a line of the history says was done."""

    DECIDED = "{deeds} on {spot}"
    ACCEPTED = "accepted {count} spots in the gallery"
    SCORED = "added or updated {images}"
    SCORED_WITH = "added or updated {images}, with {options}"
    REMOVED = "removed {images}"
    SET = "set {options}"
    SET_FOR = "set {options} for {subject}"
    ORIENTED = "said that {slide} shows the map {lies}"
    GAVE_MAP = "gave {slide} the map {file}"
    LAID_MAP = "gave {slide} the map {file}, which it shows {lies}"
    TOOK_MAP_AWAY = "took the map of {slide} away"
    IMPORTED = "imported {file}"
    MARKED = "marked cells from {file}"
    SPREAD = "taught the study from the marks on {count} {count:spot|spots}"
    SAMPLED = "drew a validation sample of {count} {count:spot|spots} of {subject}"
    CALIBRATED = "calibrated {subject}"
    CARRIED = "carried regions or a class from {sources} to {targets}"
    CORRECTED = "corrected the densities of {slides} by the {way}"
    ACCEPTED_STAIN = "accepted the strength of the stain on {slides}"
    UNCORRECTED = "took the correction of {slides} away"
    UPGRADED = "upgraded the study from format {old_format}, and kept a copy in {copy}"
    UNDID = "took back change {number}"
    REDID = "made change {number} again"
