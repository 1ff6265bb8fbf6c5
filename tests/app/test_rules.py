"""Any sequence of decisions gives what a plain model of the rules gives."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from arrayscore.app.desk import Desk
from arrayscore.errors import InputError
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.study.log import Move, Sitting
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.upkeep import import_scores
from tests.app.conftest import Reader
from tests.fixed_cells import fix_measurements

PATIENTS = {"same:1": {"A-1": "P1", "A-2": "P2"}, "mirror:1": {"A-1": "P2", "A-2": "P1"}}
WHOLE, LEFT_HALF = 60, 100  # percent positive
SPOTS, PERCENTS = st.sampled_from(["A-1", "A-2"]), st.sampled_from([0.0, 5.0, 40.0])
NAMES = st.sampled_from(["ann", "ben"])


@dataclass(frozen=True)
class Said:
    """One field. It is about a spot's tissue or, if it was imported, about a patient's core."""

    time: int
    reader: str
    blind: bool
    about: str
    field: str
    value: object
    how: str = "typed"


def latest(entries):
    return {entry.field: entry for entry in entries}


def fills_a_gap(entry, earlier):
    others = latest(e for e in earlier if (e.reader, e.blind) != (entry.reader, True))
    if entry.field in others or "accepted" in others:
        return False
    if entry.field == "class":
        return entry.value != "stroma" or "percent" not in others
    return "class" not in others or others["class"].value != "stroma"


def settled(said, spot):
    """Return a spot's fields in force, its percent and its patient."""
    turns = [entry.value for entry in said if entry.field == "orientation"]
    patient = PATIENTS[turns[-1] if turns else "same:1"][spot]
    own, kept = [entry for entry in said if entry.about in (spot, patient)], []
    drawn = max((entry.time for entry in own if entry.field == "region"), default=0)
    for entry in own:
        blind = entry.blind and entry.how == "typed" and entry.field in ("class", "percent")
        reopened = entry.how == "accepted" and entry.time < drawn
        if not reopened and (not blind or fills_a_gap(entry, kept)):
            kept.append(entry)
    fields = latest(kept)
    given, kind = fields.get("percent") or fields.get("accepted"), fields.get("class")
    percent = given.value if given else LEFT_HALF if drawn else WHOLE
    if (
        kind
        and kind.value == "stroma"
        and kind.time > fields.get("percent", replace(kind, time=0)).time
    ):
        percent = None
    return fields, percent, patient


class Decisions(RuleBasedStateMachine):
    def __init__(self, original, folder):
        super().__init__()
        self.folder, self.stack, self.said = shutil.copytree(original, folder), ExitStack(), []
        self.clock = count(1)
        self.sit("ann", False)

    def teardown(self):
        self.stack.close()

    def record(self, action, *fields, who=None):
        """An action that stores nothing must be one that would change nothing."""
        before, time = len(self.reader.desk.results.log), next(self.clock)
        action()
        said = [*self.said, *(Said(time, *(who or self.who), *field) for field in fields)]
        if len(self.reader.desk.results.log) > before:
            self.said = said
        elif not who:  # a sheet that is imported again adds nothing
            self.compare(said)

    def outside(self, command):
        self.stack.close()
        command()
        self.sit(*self.who)

    @rule(name=NAMES, blind=st.booleans())
    def sit(self, name, blind):
        self.stack.close()
        self.who, store = (name, blind), self.stack.enter_context(open_study(self.folder / "s"))
        self.reader = Reader(Desk(store, Sitting(name, blind=blind)))

    @rule(spot=SPOTS, value=PERCENTS)
    def type_a_percent(self, spot, value):
        self.record(
            lambda: self.reader.give(spot, percent_positive=value), (spot, "percent", value)
        )

    @rule(spot=SPOTS, value=st.sampled_from(["tumour", "normal", "stroma"]))
    def give_a_class(self, spot, value):
        self.record(lambda: self.reader.give(spot, tissue_class=value), (spot, "class", value))

    @rule(spot=SPOTS, text=st.sampled_from("xy"))
    def write_a_note(self, spot, text):
        self.record(lambda: self.reader.give(spot, note=text), (spot, "note", text))

    @rule(spot=SPOTS)
    def accept(self, spot):
        if self.who[1]:
            return
        fields, percent, _ = settled(self.said, spot)
        machine = LEFT_HALF if "region" in fields else WHOLE
        seen = [(spot, "accepted", machine, "accepted")]
        for name, there in (("percent", percent is not None), ("class", True)):
            if there and name in fields and fields[name].reader != self.who[0]:
                seen += [(spot, name, fields[name].value, "accepted")] * (
                    fields[name].value != "stroma"
                )
        self.record(lambda: self.reader.accept(spot), *seen)

    @rule(spot=SPOTS)
    def draw(self, spot):
        if not self.who[1]:
            self.record(lambda: self.reader.draw(spot, right=-20), (spot, "region", True))

    @rule(spot=SPOTS)
    def give_to_another_patient(self, spot):
        if not self.who[1] and not any(entry.how == "imported" for entry in self.said):
            desk, key = self.reader.desk, self.reader.key(spot)
            self.record(lambda: desk.move(key, Move(patient="P3")), (spot, "patient", "P3"))

    @rule(label=st.sampled_from(list(PATIENTS)))
    def orient(self, label):
        if not self.who[1]:
            self.record(lambda: self.reader.desk.orient(1, label), ("", "orientation", label))

    @rule(name=NAMES, blind=st.booleans(), patient=st.sampled_from(["P1", "P2"]), value=PERCENTS)
    def import_a_sheet(self, name, blind, patient, value):
        if any(entry.field == "patient" for entry in self.said):
            return
        (path := self.folder / "scores.csv").write_text(f"patient,percent\n{patient},{value}")
        given = self.folder / "s", ScoreSheet(path), Sitting(name, blind=blind)
        self.record(
            lambda: self.outside(lambda: import_scores(*given)),
            (patient, "percent", value, "imported"),
            who=(name, blind),
        )

    @rule()
    def undo(self):
        own = [entry for entry in self.said if (entry.reader, entry.blind) == self.who]
        if not own:
            with pytest.raises(InputError, match="no decision"):
                self.reader.undo()
            return
        self.reader.undo()
        self.said = [entry for entry in self.said if entry.time != own[-1].time]

    @rule()
    def score_again(self):
        def tables():
            results = self.reader.desk.results
            patients = [patient_row(*pair) for pair in results.patients.items()]
            return list(map(spot_row, results.spots.values())), patients

        before = tables()
        self.outside(lambda: score_spots(self.folder / "slide.tif", self.folder / "s", workers=1))
        assert tables() == before

    @invariant()
    def the_tables_follow_the_rules(self):
        self.compare(self.said)

    def compare(self, said):
        for spot in ("A-1", "A-2"):
            (fields, percent, patient), row = settled(said, spot), self.reader.row(spot)
            assert row["percent_positive"] == percent
            assert row["patient"] == (fields["patient"].value if "patient" in fields else patient)
            assert row["tissue_class"] == (
                fields["class"].value if "class" in fields else "epithelial"
            )
            for name, column in (("class", "class_reader"), ("percent", "score_reader")):
                entry = fields.get(name) or fields.get("accepted")
                assert row[column] == (entry and entry.reader)
            notes = {e.reader: e.value for e in said if (e.about, e.field) == (spot, "note")}
            assert sorted(n[-1] for n in row["note"].split("; ") if n) == sorted(notes.values())


def test_any_sequence_of_decisions(tmp_path, spot):
    (folder := tmp_path / "original").mkdir()
    write_slide(folder / "slide.tif", {divmod(k, 2): spot(seed=k).rgb for k in range(4)}, mpp=0.5)
    (folder / "map.csv").write_text("P1,P2\nP4,P5")
    options = {"map": folder / "map.csv", "orientation": "same:1", "marker": "er", "workers": 1}
    score_spots(folder / "slide.tif", folder / "s", **options)
    fix_measurements(folder / "s", dict.fromkeys(["A-1", "A-2"], (WHOLE, 500, False)))
    copies = count()
    run_state_machine_as_test(
        lambda: Decisions(folder, tmp_path / str(next(copies))),
        settings=settings(max_examples=15, stateful_step_count=25),
    )
