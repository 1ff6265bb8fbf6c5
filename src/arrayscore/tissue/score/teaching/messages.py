"""What a reader is told about teaching."""

from arrayscore.errors import Code


class Notice(Code):
    """How teaching stands."""

    MARKED = "{cells} cells are marked, on {spots} spot(s)."
    MEASURED_EARLIER = (
        "Only the marked cells change, since an earlier release measured these spots. Run "
        "<tissue score> on them again, and your marks will teach the rest."
    )
    UNNAMED_MARKER = "The stain"
    NOT_TAUGHT = "{marker} is not taught: mark a few of its cells too."
    ALSO_LEARNS = "{marker} also learns from the marks on {others}. {result}"
    NO_MARKS_TO_TEST = (
        "{marker} has not been tested: mark a few of its own cells to see how well it does."
    )
    NO_PATIENT_TO_TEST = (
        "{marker} has not been tested: mark another patient's spot to see how well it does."
    )
    TESTED = (
        "{marker}: {held_out:.0%} of marks are right on spots left out of the teaching, against "
        "{untaught:.0%} untaught."
    )
    HARMS = "{result} Teaching is making it worse: look for a wrong mark, or mark more spots."
