"""What the page of a map says, where a command's wording would name options to type."""

from pathlib import Path

from arrayscore.app.messages import for_page
from arrayscore.errors import Code, Message
from arrayscore.files.rows import listing
from arrayscore.tissue.grid.cores import ArrayMap, summary
from arrayscore.tissue.grid.fit import MapFit, in_words
from arrayscore.tissue.grid.messages import Notice as GridNotice
from arrayscore.tissue.grid.messages import Problem as GridProblem
from arrayscore.tissue.inputs.messages import Problem as InputProblem
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.records import StoredSlide


class Problem(Code):
    """The reader's refusals, each with the remedy that the page has. The values are the same."""

    NO_MAP = "{path} holds no map. Choose the map first, and then any table of patients."
    NO_SUCH_SHEET = "Sheet {sheet} holds no map. Choose another tab."
    SEVERAL_SHEETS = "{path} has several sheets. Choose the tab that holds this block's map."
    NO_SUCH_BLOCK = "{path} has no block {block}, only {blocks}. Correct this slide's block."
    SEVERAL_BLOCKS = "{path} lists the blocks {blocks}. Say which this slide is of."
    SEVERAL_MAPS = "This sheet has several maps, titled in {addresses}. Drag over this block's."
    NO_IDS = "There are no ids here. Drag over the map, or choose another sheet or file."
    HEADERS_OR_IDS = "{texts}… could be headers or ids. Drag over the map, without its headers."
    IDS_BECAME_DATES = (
        "{addresses} hold dates, which a spreadsheet makes of ids such as 11-21. Format those "
        "cells as text and type the ids again, or drag over the map to leave them out."
    )
    CORES_BECOME_PATIENTS = (
        "In this block's earlier map these ids were cores, whose patients are in {table}. Choose "
        "that table, or say that the ids are patients."
    )
    GRID_MAP_FOR_SPOT_FILE = (
        "{path} is a grid, but these spots are separate files. Choose a table with the columns "
        "image and patient."
    )


class Notice(Code):
    """What a change does to the other sections of a block, and what else to know."""

    LIES = "{slide} shows the map {lies}."
    NEEDS_A_WORD = "{slide} needs your word before its spots count for patients."
    VOUCHES = "It did not match its block's other sections. You vouch that it is of this block."
    HAS_NO_MAP = "{slide} has no map."
    KEEPS_ANOTHER_MAP = "{slide} is of this block too, but keeps another map."
    FILE_GONE = "{path} is no longer there. This is the map as the study has it."
    FILE_CHANGED = "{path} has changed since the study read it. Confirm to take it as it is now."
    MOVED_SPOTS = "A reader has moved {spots}. That stays so, and is not shown here."


_REWORDED: dict[Code, Code] = {
    GridProblem.NO_MAP: Problem.NO_MAP,
    GridProblem.NO_SUCH_SHEET: Problem.NO_SUCH_SHEET,
    GridProblem.SEVERAL_SHEETS: Problem.SEVERAL_SHEETS,
    GridProblem.NO_SUCH_BLOCK: Problem.NO_SUCH_BLOCK,
    GridProblem.SEVERAL_BLOCKS: Problem.SEVERAL_BLOCKS,
    GridProblem.SEVERAL_MAPS: Problem.SEVERAL_MAPS,
    GridProblem.NO_IDS: Problem.NO_IDS,
    GridProblem.HEADERS_OR_IDS: Problem.HEADERS_OR_IDS,
    GridProblem.IDS_BECAME_DATES: Problem.IDS_BECAME_DATES,
    InputProblem.CORES_BECOME_PATIENTS: Problem.CORES_BECOME_PATIENTS,
    InputProblem.GRID_MAP_FOR_SPOT_FILE: Problem.GRID_MAP_FOR_SPOT_FILE,
}


def refusal_words(message: Message) -> str:
    """Word a refusal for the page, which shows the file and so needs only its name."""
    values = {
        name: value.name if isinstance(value, Path) else value
        for name, value in message.values.items()
    }
    return for_page(Message(_REWORDED.get(message.code, message.code), **values))


def reading_notes(array_map: ArrayMap) -> list[str]:
    """Return the reader's notes, less those that the sheet's colours show."""
    shown = (GridNotice.GRID_READ_FROM, GridNotice.NOT_IDS)
    return [for_page(note) for note in array_map.notes if note.code not in shown]


def change_notes(before: Results, after: Results, slide_id: int) -> tuple[str, ...]:
    """Say what a slide's new map holds, and what becomes of the other slides that it reaches."""
    slide = after.slides[slide_id]
    notes = [summary(slide.array_map)] if slide.array_map else []
    fit_before = before.slides[slide_id].fit
    if slide.array_map == before.slides[slide_id].array_map and (
        fit_before.unlike or fit_before.unmatched
    ):
        notes.append(Message(Notice.VOUCHES))
    for other in after.slides.values():
        if other.id == slide_id or not other.fingerprint:
            continue
        name = after.slide_names[other.id]
        is_of_block = slide.settings.block and other.settings.block == slide.settings.block
        if other != before.slides[other.id]:
            notes.append(_state(name, other))
        elif is_of_block and other.array_map != slide.array_map:
            notes.append(Message(Notice.KEEPS_ANOTHER_MAP, slide=name))
    return tuple(notes)


def stray_notes(name: str, fit: MapFit | None) -> tuple[str, ...]:
    """Warn of a way of laying the map that leaves whole spots in its gaps."""
    if not fit or not fit.against:
        return ()
    lies = in_words(fit.label)
    spots = listing(fit.against)
    return (Message(GridNotice.SHOWS_THE_MAP_WITH_STRAYS, file=name, lies=lies, spots=spots),)


def _state(name: str, slide: StoredSlide) -> Message:
    if not slide.array_map:
        return Message(Notice.HAS_NO_MAP, slide=name)
    if not slide.fit.chosen or slide.fit.unlike or slide.fit.unmatched:
        return Message(Notice.NEEDS_A_WORD, slide=name)
    return Message(Notice.LIES, slide=name, lies=in_words(slide.fit.chosen))
