"""A study that exists only in memory, for tests of the rules. It has no images and no store."""

from dataclasses import replace
from pathlib import Path

from arrayscore.tissue.export.tables import patient_row, spot_row
from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.inputs.score_sheets import ScoreSheet, new_changes, read_sheet
from arrayscore.tissue.results import actions
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.score.assessment import Answer, Assessment
from arrayscore.tissue.score.her2 import her2_reasons, with_status
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.scales import clinical_scores
from arrayscore.tissue.study.log import Action, Entry, NewEntry, Sitting
from arrayscore.tissue.study.records import Contents, FitState, Run, Settings, Spot, StoredSlide

ANN = Sitting("ann")
BEN = Sitting("ben")
BLIND_BEN = Sitting("ben", blind=True)


def machine(marker, value, cells=500, untaught=500):
    """The machine's answers for a spot with this percent, or for HER2 with this score."""
    marker = marker_of(marker)
    is_her2 = marker.key == "her2"
    positive = round(cells * (30 * value if is_her2 else value) / 100)
    scores = clinical_scores([0.9] * positive, cells, marker.status)
    reasons = ()
    if is_her2:
        scores = with_status(replace(scores, her2_score=value))
        reasons = tuple(her2_reasons(value, {value: 1.0}))
    answer = Answer("scored", "epithelial", reasons, scores.rounded(), read_as=marker.reading)
    assessment = Assessment(answer=answer, untaught_cells=untaught)
    return SpotAssessments(machine=assessment, measured=assessment)


class MemoryStudy:
    """Slides of one row each. Spots have the ids 1, 2, 3 and so on, across the slides."""

    def __init__(self):
        self.slides = {}
        self.spots = {}
        self.assessments = {}
        self.settings = {}
        self.log = []

    def add_slide(self, marker, patients, values, block=None, numbered=False):
        slide_id = len(self.slides) + 1
        path = Path(f"/scans/slide{slide_id}.tif")
        self.slides[slide_id] = StoredSlide(
            id=slide_id,
            path=path,
            settings=Settings(marker=marker, block=block, mpp=0.5),
            array_map=ArrayMap(name="map", cells={}, named={}, restarts=numbered),
            map_file=None,
            fingerprint=path.name,
            stamp="",
            bounds=None,
            cases={},
            orientation=None,
            fit=FitState(chosen="same:1"),
        )
        for column, value in enumerate(values, 1):
            spot_id = len(self.spots) + 1
            self.assessments[spot_id] = machine(marker, value)
            self.spots[spot_id] = Spot(
                id=spot_id,
                original_id=spot_id,
                slide_id=slide_id,
                current=True,
                removed=False,
                path=path,
                stored_path=path.name,
                fingerprint=path.name,
                box=(100 * column, 0, 100, 100),
                stored_outline=None,
                position=Position(
                    name=f"A-{column}", row=1, column=column, x=100 * column, y=0, diameter=80
                ),
                core=Core("", None, "unassigned"),
                map_cell=(0, column),
                run_id=1,
                run=Run(mpp=0.5, detector=""),
                error=None,
                measured=True,
            )
        self._lay_map(slide_id, patients)
        return self

    def remap(self, slide_id, patients):
        self._lay_map(slide_id, patients)
        self.start()

    def remove(self, slide_id):
        del self.slides[slide_id]
        for spot in list(self.spots.values()):
            if spot.slide_id == slide_id:
                self.spots[spot.id] = replace(spot, current=False)
        self.start()

    def start(self):
        self.results = self.afresh()
        return self

    def afresh(self):
        contents = Contents(
            title="",
            combine="pool",
            marker_settings=self.settings,
            slides=dict(self.slides),
            spots=dict(self.spots),
            log=list(self.log),
        )
        return Results(contents, self.assessments, "")

    def store(self, sitting, entries):
        action = Action(id=len(self.log) + 1, sitting=sitting, time="")
        self.log += [Entry(**vars(entry), action=action) for entry in entries]
        return self.results.follow(self.log)

    def undo(self):
        last = max((entry.action.id for entry in self.log if not entry.undone), default=0)
        self.log = [
            replace(entry, undone=True) if entry.action.id == last else entry for entry in self.log
        ]
        self.results.follow(self.log)

    def give(self, sitting, spot_id, **values):
        self.store(sitting, actions.give(self.results.spots[spot_id], sitting, values))
        return self.row(spot_id)

    def accept(self, sitting, spot_id):
        self.store(sitting, actions.accept(self.results.spots[spot_id], sitting))
        return self.row(spot_id)

    def put(self, sitting, spot_id, field, value, how="typed"):
        """Store an entry unchecked, as an earlier release might have."""
        self.store(sitting, [NewEntry(field, value, how, spot_id)])
        return self.row(spot_id)

    def load(self, sitting, path, text):
        """Import a sheet. Returns the number of entries that it makes."""
        path.write_text(text)
        readings, _ = read_sheet(self.results, ScoreSheet(path))
        entries = []
        for of_subject in new_changes(self.results, path, readings, sitting):
            entries += of_subject
        self.store(sitting, entries)
        return len(entries)

    def row(self, spot_id):
        return spot_row(self.results.spots[spot_id])

    def patient(self, name, marker="er"):
        return patient_row((name, marker), self.results.patients[name, marker])

    def _lay_map(self, slide_id, patients):
        slide = self.slides[slide_id]
        cells = {}
        for column, patient in enumerate(patients, 1):
            cells[0, column] = Core(patient, patient, "patient")
        self.slides[slide_id] = replace(slide, array_map=replace(slide.array_map, cells=cells))
        for spot in list(self.spots.values()):
            if spot.slide_id == slide_id:
                self.spots[spot.id] = replace(spot, core=cells[spot.map_cell])


def shown(row, *names):
    return tuple(row[name] for name in names)
