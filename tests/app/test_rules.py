"""Any sequence of decisions and changes, by several readers at once, follows a plain model."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from arrayscore.app import proposals
from arrayscore.app.desk import Desk
from arrayscore.errors import InputError
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.changes import outputs
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.imports import propose_import
from arrayscore.tissue.changes.live import LiveStudy, open_live
from arrayscore.tissue.changes.messages import Problem
from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.score.teaching.marks import Mark
from arrayscore.tissue.study.log import Move, Sitting
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.study.upgrade import author
from tests.app import model
from tests.app.conftest import Reader
from tests.app.model import Said
from tests.fixed_cells import fix_measurements

OPEN = st.sampled_from([("ann", False), ("ben", False)])
ANYONE = OPEN | st.sampled_from([("ann", True), ("ben", True)])
COMMANDS = ("cy", False)  # who scores slides again
HISTORIES = ANYONE | st.just(COMMANDS)
SLIDES = st.sampled_from(["er", "her2"])
SPOTS = st.sampled_from(model.SPOTS)
LEVELS = st.integers(0, 3)
PERCENTS = (0.0, 5.0, 40.0, 90.0)


def write_map(path, slide, *, swapped):
    first, second = model.PATIENTS[slide]
    top = f"{second},{first}" if swapped else f"{first},{second}"
    path.write_text(f"{top}\n{first[0]}4,{first[0]}5")


def score_of(spot, level):
    """Return a score's column and one of its values."""
    if model.slide_of(spot) == "her2":
        return "her2_score", level
    return "percent_positive", PERCENTS[level]


def refusal_of(action):
    """Run an action, and return the code with which it is refused, if it is."""
    try:
        action()
    except InputError as error:
        return error.message.code
    return None


def tables(live):
    live.sync()
    live.catch_up()
    spots = [spot_row(result) for result in live.results.spots.values()]
    return spots, [patient_row(*pair) for pair in live.results.patients.items()]


class Decisions(RuleBasedStateMachine):
    """Each sitting has a desk of its own, which stays open while the others work."""

    def __init__(self, original, folder):
        super().__init__()
        self.folder = shutil.copytree(original, folder)
        self.study = self.folder / "study"
        self.stack = ExitStack()
        self.history = model.History()
        self.readers = {}
        self.reader = self.sit(("ann", False))
        self.first_tables = tables(self.reader.desk.live)

    def teardown(self):
        self.stack.close()

    def sit(self, who):
        if who not in self.readers:
            live = self.stack.enter_context(open_live(self.study))
            sitting = author(who[0]) if who == COMMANDS else Sitting(who[0], blind=who[1])
            self.readers[who] = Reader(Desk(live, sitting))
        self.reader = self.readers[who]
        self.reader.desk.follow()
        return self.reader

    def record(self, who, action, *entries):
        """An action that stores nothing must be one that would change nothing."""
        history = self.sit(who).desk.live.study.history
        before = history.last_id()
        action(self.reader)
        if history.last_id() > before:
            assert history.last_id() == before + 1
            self.history.add(who, entries)
        elif entries[0].how != "imported":  # a sheet that is imported again adds nothing
            self.compare([*self.history.said, *self.history.stamped(who, entries)])

    def slide_id(self, slide):
        return self.reader.desk.spot(self.reader.key(f"{slide}/A-1")).spot.slide_id

    def has_said(self, **wanted):
        """Whether anyone ever has, since a redo may bring it back."""
        entries = [entry for change in self.history.changes for entry in change.entries]
        return any(vars(entry).items() >= wanted.items() for entry in entries)

    @rule(who=ANYONE, spot=SPOTS, level=LEVELS)
    def type_a_score(self, who, spot, level):
        name, value = score_of(spot, level)
        self.record(who, lambda r: r.give(spot, **{name: value}), Said(spot, "score", value))

    @rule(who=ANYONE, spot=SPOTS, value=st.sampled_from(["tumour", "normal", "stroma"]))
    def give_a_class(self, who, spot, value):
        self.record(who, lambda r: r.give(spot, tissue_class=value), Said(spot, "class", value))

    @rule(who=ANYONE, spot=SPOTS, text=st.sampled_from("xy"))
    def write_a_note(self, who, spot, text):
        self.record(who, lambda reader: reader.give(spot, note=text), Said(spot, "note", text))

    @rule(
        who=ANYONE,
        spot=st.sampled_from(model.HER2_SPOTS),
        result=st.sampled_from(["amplified", "not amplified", None]),
    )
    def give_or_clear_ish(self, who, spot, result):
        patient = model.patient_of(self.history.said, spot)
        self.record(who, lambda r: r.give(spot, ish=result), Said(patient, "ish", result))

    @rule(who=OPEN, spot=SPOTS)
    def accept(self, who, spot):
        entries = model.accepting(self.history.said, spot, who[0])
        self.record(who, lambda reader: reader.accept(spot), *entries)

    @rule(who=OPEN, spot=SPOTS)
    def draw(self, who, spot):
        self.record(who, lambda reader: reader.draw(spot, right=-20), Said(spot, "region", True))

    @rule(who=OPEN, spot=st.sampled_from(model.ER_SPOTS), cell=st.sampled_from(["stroma", "none"]))
    def mark_or_erase(self, who, spot, cell):
        def mark(reader):
            stored = reader.desk.spot(reader.key(spot)).spot
            cells = reader.desk.live.study.measurements.get(stored)[0].nuclei
            points = np.column_stack([cells.x, cells.y])[np.asarray(cells.positive)]
            leftmost = points[np.argsort(points[:, 0])[: model.MARKED_COUNT]] + stored.corner
            reader.desk.mark(stored.id, Mark(cell, tuple(map(tuple, leftmost.tolist()))))

        self.record(who, mark, Said(spot, "marked", cell == "stroma"))

    @rule(who=OPEN, slide=SLIDES, choice=st.integers(0, 1), slide_only=st.booleans())
    def set_thresholds(self, who, slide, choice, slide_only):
        densities = model.THRESHOLDS[slide][choice]

        def adjust(reader):
            spot_id = reader.key(f"{slide}/A-1")
            thresholds = Thresholds(*densities)
            self.agree(
                proposals.propose_thresholds(
                    reader.desk, spot_id, thresholds, slide_only=slide_only
                )
            )

        entries = [Said(slide, "slide thresholds", densities if slide_only else None)]
        if not slide_only:
            entries.append(Said(slide, "thresholds", densities))
        self.record(who, adjust, *entries)

    @rule(who=OPEN, slide=SLIDES)
    def return_to_the_usual_thresholds(self, who, slide):
        def forget(reader):
            self.agree(proposals.propose_usual_thresholds(reader.desk, reader.key(f"{slide}/A-1")))

        has_its_own = model.last_value(self.history.said, slide, "slide thresholds")
        name = "slide thresholds" if has_its_own else "thresholds"
        self.record(who, forget, Said(slide, name, None))

    @rule(who=OPEN, spot=SPOTS, to_neighbour=st.booleans())
    def give_to_another_patient(self, who, spot, to_neighbour):
        if spot in model.ER_SPOTS and self.has_said(how="imported"):
            return  # the model does not say whose an imported score is after a move
        patient = model.PATIENTS[model.slide_of(spot)][0] if to_neighbour else "New"

        def move(reader):
            self.agree(proposals.propose_move(reader.desk, reader.key(spot), Move(patient=patient)))

        self.record(who, move, Said(spot, "patient", patient))

    @rule(who=OPEN, slide=SLIDES, label=st.sampled_from([model.AS_IT_IS, model.MIRRORED]))
    def orient(self, who, slide, label):
        def confirm(reader):
            self.agree(proposals.propose_orientation(reader.desk, self.slide_id(slide), label))

        self.record(who, confirm, Said(slide, "orientation", label))

    @rule(slide=SLIDES, swapped=st.booleans())
    def score_again_with_a_map(self, slide, swapped):
        who = COMMANDS
        label = model.last_value(self.history.said, slide, "orientation", model.AS_IT_IS)
        path = self.folder / f"{slide}.csv"
        write_map(path, slide, swapped=swapped)

        def score(_):
            image = self.folder / f"{slide}.tif"
            score_spots(image, self.study, map=path, orientation=label, reader=who[0], workers=1)

        self.record(who, score, Said(slide, "swapped", swapped), Said(slide, "orientation", label))

    @rule(who=ANYONE, patient=st.sampled_from(model.PATIENTS["er"]), level=LEVELS)
    def import_a_sheet(self, who, patient, level):
        if any(self.has_said(about=spot, field="patient") for spot in model.ER_SPOTS):
            return
        path = self.folder / "scores.csv"
        path.write_text(f"patient,marker,percent\n{patient},ER,{PERCENTS[level]}")

        def take_in(reader):
            live = reader.desk.live
            apply(live, propose_import(live, reader.desk.sitting, ScoreSheet(path)))

        self.record(who, take_in, Said(patient, "score", PERCENTS[level], "imported"))

    @rule(who=OPEN, spot=SPOTS, level=LEVELS, other_level=LEVELS)
    def decide_at_the_same_time(self, who, spot, level, other_level):
        """A reader looks at a spot, another scores it, and then the first one does."""
        other = ("ben", False) if who[0] == "ann" else ("ann", False)
        desk = self.sit(who).desk
        spot_id = self.reader.key(spot)
        seen = desk.state(desk.spot(spot_id))
        clock = self.history.clock
        self.type_a_score(other, spot, other_level)
        has_changed = self.history.clock > clock
        name, value = score_of(spot, level)

        def give(_):
            desk.give(spot_id, {name: value}, seen)

        if has_changed:
            assert refusal_of(lambda: give(None)) == Problem.SPOT_CHANGED
        else:
            self.record(who, give, Said(spot, "score", value))

    @rule(who=HISTORIES, times=st.integers(1, 3))
    def undo(self, who, times):
        for _ in range(times):
            self.reverse(self.sit(who).undo, self.history.to_undo(who), Problem.NO_DECISION_TO_UNDO)

    @rule(who=HISTORIES)
    def redo(self, who):
        self.reverse(self.sit(who).redo, self.history.to_redo(who), Problem.NOTHING_TO_REDO)

    @rule()
    def undo_everything_and_redo_it(self):
        """Every change is taken back exactly, and made again exactly."""
        live = self.reader.desk.live
        before = tables(live)
        standing = [change for change in self.history.changes if change.in_force]
        for change in reversed(standing):
            self.sit(change.who).undo()
            self.history.reverse(change)
        assert tables(live) == self.first_tables
        for change in standing:
            self.sit(change.who).redo()
            self.history.reverse(change)
        assert tables(live) == before

    @rule()
    def every_desk_has_the_tables_of_a_study_just_opened(self):
        with open_live(self.study) as fresh:
            for reader in self.readers.values():
                assert tables(reader.desk.live) == tables(fresh)

    @invariant()
    def the_tables_follow_the_rules(self):
        self.compare(self.history.said)

    def agree(self, proposal):
        """Apply a change, which must give the very tables that its preview had."""
        self.reader.agree(proposal)
        previewed = [spot_row(result) for result in proposal.change.results.spots.values()]
        assert tables(self.reader.desk.live)[0] == previewed

    def reverse(self, action, change, if_none):
        refusal = refusal_of(action)
        if not change:
            assert refusal == if_none
        elif refusal:
            assert refusal == Problem.LATER_CHANGE
            assert self.history.may_be_blocked(change)
        else:
            self.history.reverse(change)
        self.compare(self.history.said)

    def compare(self, said):
        for spot in model.SPOTS:
            row = self.reader.row(spot)
            expected = model.expected_row(said, spot)
            assert {name: row[name] for name in expected} == expected, spot
            notes = sorted(note[-1] for note in row["note"].split("; ") if note)
            assert notes == model.expected_notes(said, spot)


def give_membranes(folder):
    """Give every tumour cell of the HER2 slide a complete membrane."""
    with open_study(folder) as study:
        for result in LiveStudy(study).results.spots.values():
            if result.slide != "her2":
                continue
            measurement, findings = study.measurements.get(result.spot)
            clear = np.zeros(len(measurement.nuclei), np.float32)
            brown = np.float32(model.HER2_DENSITY) * measurement.nuclei.epithelial
            cells = replace(
                measurement.nuclei,
                dab=clear,
                p_positive=clear,
                ground=clear,
                cytoplasm=clear,
                membrane=brown,
                ring=brown,
                rim=brown,
            )
            with study.transaction():
                study.measurements.save(result.spot, replace(measurement, nuclei=cells), findings)


@pytest.fixture
def original(tmp_path, spot):
    folder = tmp_path / "original"
    folder.mkdir()
    for number, slide in enumerate(model.PATIENTS):
        image = folder / f"{slide}.tif"
        spots = {divmod(place, 2): spot(seed=(place + number) % 4).rgb for place in range(4)}
        write_slide(image, spots, mpp=0.5)
        write_map(folder / f"{slide}.csv", slide, swapped=False)
        options = {"map": folder / f"{slide}.csv", "orientation": model.AS_IT_IS, "marker": slide}
        score_spots(image, folder / "study", reader="setup", workers=1, **options)
    cells = 100 * model.POSITIVE_COUNT / model.CELL_COUNT, model.CELL_COUNT, False
    fix_measurements(folder / "study", dict.fromkeys(["A-1", "A-2", "B-1", "B-2"], cells))
    give_membranes(folder / "study")
    return folder


def test_any_sequence_of_decisions_and_changes(original, tmp_path, monkeypatch):
    for name in ("write_report", "write_workbook"):  # they are slow, and nothing here reads them
        monkeypatch.setattr(outputs, name, lambda *_: None)
    copies = count()
    run_state_machine_as_test(
        lambda: Decisions(original, tmp_path / str(next(copies))),
        settings=settings(max_examples=40, stateful_step_count=25),
    )
