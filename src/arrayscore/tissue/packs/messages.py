"""What is said about packs, and about the files that come back from them."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a pack is not written, or its scores are not imported."""

    NOT_A_ZIP = "{path}: a pack is a zip file; give a name that ends in .zip"
    UNKNOWN_CHOICE = "<spots>: {spots!r} is not known; give referred, sample or all"
    CHOICE_AND_NAMES = "Give either <spots> or <spot>, and not both"
    UNKNOWN_MARKER = "The study has no marker {marker}; it has {known}"
    UNKNOWN_SLIDE = "The study has no slide {slide}; it has {known}"
    UNKNOWN_SPOT = "The study has no spot {name} to read; name one as {example}"
    WHICH_SPOT = "Several spots are called {name}; give one of {names}"
    NO_SPOTS = "No analysed spot is among those chosen; choose others"
    NONE_REFERRED = "No spot among those chosen needs a pathologist; choose all of them instead"

    IS_THE_PACK = (
        "{path}: is a zip, as a pack is; give the small file that its reader made with "
        "“Save my scores”"
    )
    TOO_LARGE = "{path}: is over {megabytes} MB, so it is not the file that a pack gives back"
    UNREADABLE = "{path}: cannot be read ({cause}); check its name"
    NOT_FROM_A_PACK = (
        "{path}: is not a file of scores from a pack, or is damaged; ask its reader to save it "
        "again"
    )
    OTHER_STUDY = (
        "{path}: is from a pack that this study has no record of; import it into the study that "
        "wrote the pack"
    )
    DAMAGED_RECORD = "{path}: this record of a pack is damaged; put it back from a backup"
    OTHER_SITTING = (
        "{path}: is from {reader}'s pack, which says who read it and how; leave out {option}"
    )
    NOT_A_SHEET = "{path}: is from a pack, and is no sheet; leave out {option}"
    NOT_IN_PACK = (
        "{path}: spot {number} has {what}, which its pack did not offer; ask its reader to save "
        "the file again"
    )
    BAD_VALUE = "{path}: spot {number}: {problem}"
    NO_SCORES = "{path}: holds no scores yet; ask its reader to save it again when they have some"
    ALL_CHANGED = (
        "{path}: every spot that it scores has left the study, or has other pixels or another "
        "marker; undo that change, or write a new pack"
    )
    OLDER_FILE = (
        "{path}: was saved before {newer}, which is imported already; to go back to it, first "
        "undo that import"
    )
    NEEDS_READER = "{path}: say who gave these scores, with <reader>"


class Notice(Code):
    """What is worth knowing of a pack or its scores."""

    SPECIMENS_LEFT_OUT = "Too large for a pack, and left out: {names}"
    AWAIT_ANALYSIS = "Spots that are not analysed yet, and so are in no pack: {count}"
    READ = "{name}: {reader} has decided on {count} of the pack's {total} spots"
    READ_BLIND = (
        "The pack was blind, so in the tables it fills only what nobody else has decided; "
        "agreement uses all of it"
    )
    TISSUE_GONE = "Not imported, since they have left the study or have other pixels: {names}"
    OTHER_MARKER = "Not imported, since their marker or its scales have changed: {names}"
    ANSWER_CHANGED = (
        "The machine's answer has changed since the pack was written, and what the pack showed "
        "is stored as accepted: {names}"
    )
    OVERRULES = "It overrules what another reader has decided on: {names}"
    SCORES_CONTRADICT = "The reader's scores contradict each other on: {names}"

    DOUBT_WITHHELD = "The study has a further doubt, which cannot be told without naming a file"
