"""What the app says, and how any message is worded for a page."""

from arrayscore.errors import Code, Message

# A page has no options to type, so it calls them by what they set.
_PAGE_NAMES = {
    "mpp": "the pixel size",
    "spot-diameter": "the spots' diameter",
    "marker": "the marker",
    "block": "the block",
    "chromogen": "the chromogen",
    "cutoff": "the cut-off",
    "threshold": "the thresholds",
    "scores": "the scales",
    "rules": "the rules",
    "model": "the model",
    "grid": "the grid",
    "map": "the map",
    "sheet": "the sheet",
    "slide": "the slide",
    "reader": "the reader",
    "score": "“What it holds”",
    "unknown": "the codes for unknown",
    "blind": "a blind sitting",
    "all-decisions": "“Use open decisions too”",
    "time": "“Follow-up time”",
    "event": "“Event”",
    "event-value": "“Event” beside a value",
    "censored-value": "“No event” beside a value",
    "groups": "“Its numbers name groups”",
    "start": "“Date on which follow-up began”",
    "time-unit": "“Unit of time”",
    "adjust": "“Adjust for”",
    "orientation": "the orientation",
    "tissue import": "an import",
    "tissue remove": "removing it",
    "tissue train": "Export's trained model",
    "tissue batches": "the table of batches",
    "tissue correct": "a correction",
    "tissue review": "Review",
    "tissue history": "the study's history",
    "tissue score": "the scoring",
    "validation": "“Only to validate”",
    "not-validation": "“In the tables”",
    "undo": "U",
    "tissue undo": "U",
}


class Problem(Code):
    """Why the app refuses something. A page gets the name too, and may offer a remedy."""

    PORT_IN_USE = "<port> {port}: is in use or not allowed; give another, or leave it out"
    WRONG_ADDRESS = "This address opens nothing. Each launch of the app has new ones."
    NOT_ALLOWED = "Your address does not allow that; ask whoever runs the study"
    TOO_LARGE = "The request is too large"
    BAD_REQUEST = "The page sent a {field} that cannot be used ({cause}); reload it"
    CANNOT_STORE = "The study cannot be read or written ({cause}); check its disk, and try again"
    BLIND = "That needs the machine's answer, which a blind sitting hides"
    NO_SUCH_SCORE = "This spot's marker has no such score; reload the page"
    NO_SUCH_SLIDE = "The study has no such slide; reload the page"
    NO_SLIDE_TO_SHOW = "These spots came as separate files, so there is no slide to show"
    NO_PATH = "Give a folder or a file"
    CANNOT_LIST = "{folder}: cannot be opened ({cause}); choose another folder"
    UNUSABLE_STUDY_NAME = "Give the study a name without / \\ : * ? or quotation marks"
    STUDY_NAME_TAKEN = "{folder}: is there already; give the study another name, or open that one"
    OPEN_OUTLINE = "Draw all the way round the region"
    NO_PATIENT_ID = "Give the patient's id"
    UNKNOWN_PATIENT = "The study has no patient {patient}.{hint}"
    PREVIEW_OUTDATED = "The study has changed meanwhile. This is what the change would do now"


class Notice(Code):
    """What the terminal is told while the app runs."""

    TABLES_BEHIND = "the tables could not be written ({cause}); decisions are still stored"


def for_page(text: str) -> str:
    """Return a message as a page says it, which is never with an option of the command line."""
    if isinstance(text, Message):
        return text.worded(_page_name)
    return text


def _page_name(name: str) -> str:
    return _PAGE_NAMES.get(name, f"“{name}”")
