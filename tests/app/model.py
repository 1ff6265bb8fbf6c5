"""The rules for decisions and changes, written as plainly as they can be, for `test_rules`.

The study has an ER and a HER2 slide. Two spots of each matter, and their cells are fixed.
"""

from dataclasses import dataclass, field, replace

ER_SPOTS = ("er/A-1", "er/A-2")
HER2_SPOTS = ("her2/A-1", "her2/A-2")
SPOTS = (*ER_SPOTS, *HER2_SPOTS)
PATIENTS = {"er": ("P1", "P2"), "her2": ("H1", "H2")}
AS_IT_IS = "same:1"
MIRRORED = "mirror:1"

# An ER spot has 500 tumour cells. 300, most on its left, are positive, with this DAB density.
CELL_COUNT = 500
POSITIVE_COUNT = 300
MARKED_COUNT = 100  # the leftmost, which readers mark as stroma
ER_DENSITY = 0.7
# All the membranes of a HER2 spot are complete, with this density. That is 2+ as a rule.
HER2_DENSITY = 0.3
THRESHOLDS = {
    "er": [(0.3, 0.4, 0.6), (0.9, 1.0, 1.1)],
    "her2": [(0.05, 0.1, 0.2), (0.5, 0.6, 0.7)],
}
USUAL_THRESHOLDS = {"er": (0.1, 0.4, 0.6), "her2": (0.09, 0.18, 0.45)}
SETTINGS = ("thresholds", "slide thresholds", "orientation", "swapped")
AGREES = "the scores on screen"  # what is accepted where a reader's score is shown


@dataclass(frozen=True)
class Said:
    """One field. It is about a spot, a slide, or a patient or her core."""

    about: str
    field: str
    value: object
    how: str = "typed"
    who: tuple[str, bool] = ("", False)  # the reader, and whether blind
    time: int = 0

    @property
    def reader(self):
        return self.who[0]


@dataclass
class Change:
    """A line of the history. ``touched`` is when it was last made, undone or redone."""

    who: tuple[str, bool]
    entries: list[Said]
    touched: int
    in_force: bool = True

    @property
    def is_of_settings(self):
        return self.entries[0].field in SETTINGS


@dataclass
class History:
    changes: list[Change] = field(default_factory=list)
    undone: dict = field(default_factory=dict)  # by sitting, what it can redo
    clock: int = 0

    @property
    def said(self):
        return [entry for change in self.changes if change.in_force for entry in change.entries]

    def stamped(self, who, entries):
        return [replace(entry, who=who, time=self.clock + 1) for entry in entries]

    def add(self, who, entries):
        self.changes.append(Change(who, self.stamped(who, entries), touched=self.clock + 1))
        self.clock += 1
        self.undone[who] = []

    def to_undo(self, who):
        standing = [change for change in self.changes if change.in_force and change.who == who]
        return standing[-1] if standing else None

    def to_redo(self, who):
        return self.undone[who][-1] if self.undone.get(who) else None

    def reverse(self, change):
        if change.in_force:
            self.undone[change.who].append(change)
        else:
            self.undone[change.who].pop()
        change.in_force = not change.in_force
        self.clock += 1
        change.touched = self.clock

    def may_be_blocked(self, change):
        """Only a later change of the same slide's settings may stand in the way of a reversal."""
        return change.is_of_settings and any(
            other.is_of_settings
            and other.entries[0].about == change.entries[0].about
            and other.touched > change.touched
            for other in self.changes
        )


def slide_of(spot):
    return spot.split("/")[0]


def last_value(said, about, name, default=None):
    values = [entry.value for entry in said if (entry.about, entry.field) == (about, name)]
    return values[-1] if values else default


def mapped_patient(said, spot):
    slide = slide_of(spot)
    is_mirrored = last_value(said, slide, "orientation") == MIRRORED
    is_swapped = last_value(said, slide, "swapped", False)
    is_second = spot.endswith("2")
    return PATIENTS[slide][is_second ^ is_mirrored ^ is_swapped]


def patient_of(said, spot):
    return last_value(said, spot, "patient") or mapped_patient(said, spot)


def machine_score(said, spot):
    slide = slide_of(spot)
    thresholds = last_value(said, slide, "slide thresholds") or last_value(
        said, slide, "thresholds"
    )
    thresholds = thresholds or USUAL_THRESHOLDS[slide]
    if slide == "her2":
        return sum(threshold <= HER2_DENSITY for threshold in thresholds)
    if thresholds[0] > ER_DENSITY:
        return 0
    if last_value(said, spot, "region"):  # its left part
        return 100
    marked = MARKED_COUNT if last_value(said, spot, "marked") else 0
    return 100 * (POSITIVE_COUNT - marked) / (CELL_COUNT - marked)


def latest(entries):
    """Each field's last entry. A value that is accepted stays with the reader who gave it."""
    fields = {}
    for entry in entries:
        standing = fields.get(entry.field)
        agrees = entry.how == "accepted" and standing and standing.value == entry.value
        if entry.field == "accepted" or not agrees:
            fields[entry.field] = entry
    fields = {name: entry for name, entry in fields.items() if entry.value is not None}
    if "accepted" in fields and fields["accepted"].value == AGREES and "score" not in fields:
        del fields["accepted"]
    return fields


def is_left_out_as_blind(entry, earlier):
    """A blind sitting at the desk fills only what no other sitting has decided."""
    if not entry.who[1] or entry.how != "typed":
        return False
    others = latest(other for other in earlier if other.who != entry.who)
    if entry.field in others or "accepted" in others:
        return True
    if entry.field == "class":
        return entry.value == "stroma" and "score" in others
    return "class" in others and others["class"].value == "stroma"


def fields_of(said, spot):
    """The class, score and accepted answer that are in force."""
    return latest(counted_entries(said, spot))


def readers_of(said, spot, given):
    """Whoever gave a score, and those who had given the same just before."""
    readers = [given.reader]
    for entry in reversed(counted_entries(said, spot)):
        if given.field != "score" or entry.field != "score" or entry.time >= given.time:
            continue
        if entry.value != given.value:
            break
        if entry.how != "accepted":
            readers.append(entry.reader)
    return ", ".join(dict.fromkeys(readers))


def counted_entries(said, spot):
    subjects = (spot, mapped_patient(said, spot))
    entries = [entry for entry in said if entry.about in subjects]
    drawn_at = max((entry.time for entry in entries if entry.field == "region"), default=0)
    kept = []
    for entry in entries:
        is_reopened = entry.how == "accepted" and entry.time < drawn_at
        is_judged = entry.field in ("class", "score", "accepted")
        if is_judged and not is_reopened and not is_left_out_as_blind(entry, kept):
            kept.append(entry)
    return kept


def is_hidden(fields):
    if "class" not in fields or fields["class"].value != "stroma":
        return False
    return "score" not in fields or fields["score"].time < fields["class"].time


def ish_of(said, patient):
    kept = []
    for entry in said:
        if (entry.about, entry.field) == (patient, "ish") and not is_left_out_as_blind(entry, kept):
            kept.append(entry)
    return kept[-1].value if kept else None


def accepting(said, spot, reader):
    """Return what A stores: others' values that are on screen, and the machine's part."""
    fields = fields_of(said, spot)
    shown = {}
    if "class" in fields and fields["class"].value != "stroma":
        shown["class"] = fields["class"]
    if "score" in fields and not is_hidden(fields):
        shown["score"] = fields["score"]
    entries = [
        Said(spot, name, entry.value, "accepted")
        for name, entry in shown.items()
        if entry.reader != reader
    ]
    answer = AGREES if "score" in shown else machine_score(said, spot)
    if "accepted" in fields and fields["accepted"].value != AGREES:
        answer = fields["accepted"].value
    return [*entries, Said(spot, "accepted", answer, "accepted")]


def her2_status(score, ish):
    if score is None:
        return None
    if score == 3 or ish == "amplified":
        return "positive"
    return "equivocal" if score == 2 and ish is None else "negative"


def expected_row(said, spot):
    """Return what some of a spot's columns in spots.csv must be."""
    fields = fields_of(said, spot)
    given = fields.get("score") or fields.get("accepted")
    classed = fields.get("class") or fields.get("accepted")
    score = given.value if given else machine_score(said, spot)
    row = {
        "patient": patient_of(said, spot),
        "tissue_class": fields["class"].value if "class" in fields else "epithelial",
        "class_reader": classed and classed.reader,
    }
    if is_hidden(fields):
        score = None
        row["score_reader"] = None
    elif given:
        row["score_reader"] = readers_of(said, spot, given)
    if slide_of(spot) == "er":
        return row | {"percent_positive": score}
    ish = ish_of(said, row["patient"])
    return row | {"her2_score": score, "ish": ish, "marker_status": her2_status(score, ish)}


def expected_notes(said, spot):
    notes = [entry for entry in said if (entry.about, entry.field) == (spot, "note")]
    return sorted({entry.reader: entry.value for entry in notes}.values())
