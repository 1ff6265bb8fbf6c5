"""What can be wrong with a study's folder or store."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a study cannot be opened or written."""

    NO_STUDY = (
        "{folder}: holds no {store}; give the folder that <tissue score> wrote, not a file in it"
    )
    WOULD_OVERWRITE = (
        "{path}: not part of a study, and would be overwritten; choose another folder with <output>"
    )
    IS_A_FILE = "{folder}: is a file; give a folder with <output>"
    EMPTY = "{path}: is empty; restore it from a backup, or choose another folder"
    FOREIGN = "{path}: not an arrayscore study; choose another folder"
    TOO_NEW = (
        "{path}: study format {version} is newer than this release reads ({newest}); "
        "upgrade arrayscore"
    )
    CUT_SHORT = "{path}: is cut short; restore it from a backup, or copy it again"
    DAMAGED = "{path}: is damaged; restore it from a backup, or copy it again"
    UNREADABLE = (
        "{path}: is damaged or foreign ({cause}); restore it from a backup, or choose another "
        "folder"
    )
    CANNOT_WRITE = "{path}: {cause}; check free space and permissions, then run again"
    OPEN_IN_EARLIER_RELEASE = (
        "{folder}: must be upgraded, but another program has it open; end that, and run again"
    )
