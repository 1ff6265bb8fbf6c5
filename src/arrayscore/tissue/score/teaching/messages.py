"""What a reader is told about teaching."""

from arrayscore.errors import Code


class Notice(Code):
    """How teaching stands."""

    MARKED = "{cells} {cells:cell is|cells are} marked, on {spots} {spots:spot|spots}."
    UNSPREAD = "The newest marks, on {spots} {spots:spot|spots}, teach no other spot yet."
    MEASURED_EARLIER = (
        "Only the marked cells change, since an earlier release measured these spots. Run "
        "<tissue score> on them again, and your marks will teach the rest."
    )
    UNNAMED_MARKER = "The stain"
    NOT_TAUGHT = "Not taught: {markers}. Mark each on {fewest} or more patients."
    TOO_FEW_PATIENTS = (
        "{marker}: the marks change only their own spots, until {fewest} or more patients have "
        "some."
    )
    NO_GAIN = (
        "{marker}: the marks change only their own spots, since they showed no gain on patients "
        "left out of the teaching ({untaught:.0%} of marks are right untaught). Mark more "
        "patients, mark cells that it has right as well, or look for a wrong mark."
    )
    TESTED = (
        "{marker} is taught: {held_out:.0%} of marks are right on patients left out of the "
        "teaching, against {untaught:.0%} untaught."
    )
    ALSO_LEARNS = "{result} It also learns from the marks on {others}."
