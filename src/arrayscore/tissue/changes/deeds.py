"""What each event of the history did, in words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from arrayscore.errors import Message
from arrayscore.files.rows import listing
from arrayscore.tissue.changes.effects import full_name
from arrayscore.tissue.changes.messages import Deed
from arrayscore.tissue.changes.option_words import option_words
from arrayscore.tissue.export import wording
from arrayscore.tissue.grid.fit import in_words
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.history import Event, Kind
from arrayscore.tissue.study.log import Entry


class Narrator:
    """Words events, naming spots as some results of their study do."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._entries: dict[int, list[Entry]] = defaultdict(list)
        for entry in results.log:
            self._entries[entry.action.id].append(entry)

    def about(self, event: Event) -> dict[str, Any]:
        """Return an event's number, reader and deed, as values for a message."""
        return {"number": event.id, "reader": event.action.sitting.reader, "deed": self.deed(event)}

    def deed(self, event: Event) -> Message:
        """Say what was done, to follow the name of whoever did it."""
        details = event.details
        match event.kind:
            case Kind.DECISION if details.get("accepted", 0) > 1:
                return Message(Deed.ACCEPTED, count=details["accepted"])
            case Kind.DECISION:
                return self._decision(self._entries[event.id])
            case Kind.SCORING:
                code = Deed.SCORED_WITH if details["options"] else Deed.SCORED
                options = option_words(details["options"])
                return Message(code, images=listing(details["images"]), options=options)
            case Kind.REMOVAL:
                return Message(Deed.REMOVED, images=listing(details["images"]))
            case Kind.SETTINGS:
                subject = _subject(details)
                code = Deed.SET_FOR if subject else Deed.SET
                return Message(code, options=option_words(details["settings"]), subject=subject)
            case Kind.ORIENTATION:
                lies = in_words(details["orientation"])
                return Message(Deed.ORIENTED, slide=details["slide"], lies=lies)
            case Kind.MAP:
                return _map_deed(details)
            case Kind.IMPORT:
                return Message(Deed.IMPORTED, file=details["file"])
            case Kind.MARKS:
                return Message(Deed.MARKED, file=details["file"])
            case Kind.SPREAD:
                return Message(Deed.SPREAD, count=details["spots"])
            case Kind.SAMPLE:
                subject = _subject(details) or "the stain"
                return Message(Deed.SAMPLED, count=details["spots"], subject=subject)
            case Kind.CALIBRATION:
                return Message(Deed.CALIBRATED, subject=_subject(details) or "the stain")
            case Kind.CARRYING:
                sources = listing(details["sources"])
                return Message(Deed.CARRIED, sources=sources, targets=listing(details["targets"]))
            case Kind.CORRECTION:
                return _correction_deed(details)
            case Kind.UPGRADE:
                return Message(Deed.UPGRADED, **details)
            case Kind.UNDO:
                return Message(Deed.UNDID, number=event.undoes)
            case Kind.REDO:
                return Message(Deed.REDID, number=details["number"])

    def _decision(self, entries: list[Entry]) -> Message:
        deeds = " and ".join(dict.fromkeys(map(wording.deed, entries))) or "decided"
        spot = "a spot that has left the study"
        for entry in entries:
            if heirs := self._results.heirs.get(entry.spot_id or 0):
                result = self._results.spots[heirs[0]]
                about = ", ".join(filter(None, [result.place.core.patient, result.marker.label]))
                spot = f"{full_name(result)} ({about})" if about else full_name(result)
        return Message(Deed.DECIDED, deeds=deeds, spot=spot)


def _correction_deed(details: Mapping[str, Any]) -> Message:
    slides = listing(details["slides"])
    if details["way"] == "none":
        return Message(Deed.UNCORRECTED, slides=slides)
    if details["way"] == "accepting":
        return Message(Deed.ACCEPTED_STAIN, slides=slides)
    return Message(Deed.CORRECTED, slides=slides, way=details["way"])


def _map_deed(details: Mapping[str, Any]) -> Message:
    slide = details["slide"]
    if not details["file"]:
        return Message(Deed.TOOK_MAP_AWAY, slide=slide)
    if not details["orientation"]:
        return Message(Deed.GAVE_MAP, slide=slide, file=details["file"])
    lies = in_words(details["orientation"])
    return Message(Deed.LAID_MAP, slide=slide, file=details["file"], lies=lies)


def _subject(details: Mapping[str, Any]) -> str:
    return " on ".join(filter(None, [details.get("marker"), details.get("slide")]))
