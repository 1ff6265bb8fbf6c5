"""What can go wrong while a spot is measured."""

from arrayscore.errors import Code


class Problem(Code):
    """Faults of an image, or of the worker that measures it."""

    NOT_RGB = "rgb must be uint8 of shape (height, width, 3), not {dtype} {shape}"
    TOO_MUCH_TISSUE = "{name}: has over {most} square mm of tissue; check <mpp>"
    IN_FOLDER = "{folder}{problem}"  # a problem starts with its file's name
    CHANGED = "{name}: changed during the run; score it again"
    ANALYSIS_FAILED = "{name}: analysis failed ({error}); please report this if the image is sound"
    CRASHED = "{name}: reading it crashed a worker; export it again, or free some memory"
    OTHER_DETECTOR = (
        "{host}: its worker has another nucleus model; install the same arrayscore there"
    )
    OTHER_MODEL = "{path}: the worker on {host} has another version of this model; run again"
    NOT_VISIBLE = (
        "{path}: the worker on {host} cannot see this file; put it on storage that has the same "
        "path on every machine"
    )
