"""Telling which of a map's cores are patients' and whose, and which are controls."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from arrayscore.errors import Message
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.grid.cores import ArrayMap, Core, loose_id
from arrayscore.tissue.grid.ids import is_nothing, not_ids, usual_spellings
from arrayscore.tissue.grid.messages import Notice
from arrayscore.tissue.grid.tissues import control_word, split_tissues

_ALWAYS_CONTROLS = ("control", "ctrl", "normal")


def cores_named(ids: Mapping[str, str], controls: Sequence[str] = ()) -> dict[str, Core]:
    """Tell patients from controls among the ids that a grid file gives its spots, by name."""
    named = {
        name: Core(text, text, "patient") for name, text in ids.items() if not is_nothing(text)
    }
    return with_roles(ArrayMap(name="", cells={}, named=named), None, controls).named


def with_roles(
    array_map: ArrayMap,
    links: Mapping[str, str] | None,
    controls: Sequence[str],
    sure_ids: Sequence[str] = (),
) -> ArrayMap:
    """Give a map's cores their patients, and mark the controls.

    Parameters
    ----------
    array_map
        As it was read, with every core taken for a patient's.
    links
        Each core's patient, by the core's `loose_id`, if there is a table of patients.
    controls
        Names of controls, besides the usual tissues and cell lines.
    sure_ids
        Texts that are patients. Any other text that looks like no id gets no patient.
    """
    reader = _RoleReader(array_map.cores, links, controls, sure_ids)
    notes = list(array_map.notes)
    for text, usual in reader.spellings.items():
        if text != usual:
            notes.append(Message(Notice.RESPELT, text=text, usual=usual))
    if reader.not_ids:
        notes.append(Message(Notice.NOT_IDS, texts=listing(map(repr, sorted(reader.not_ids)))))

    cores = [reader.with_role(core) for core in array_map.cores]
    patients_cores = [core.core for core in cores if core.patient]
    names_its_patients = bool(array_map.named) and not links
    counts_from_one = _count_from_one([reader.bare[text] for text in patients_cores])
    return replace(
        array_map,
        cells={cell: reader.with_role(core) for cell, core in array_map.cells.items()},
        named={name: reader.with_role(core) for name, core in array_map.named.items()},
        restarts=counts_from_one and not names_its_patients,
        tissues=_with_studied_tissue(reader.tissues, patients_cores),
        notes=notes,
    )


class _RoleReader:
    """What all of a map's texts together say about each one. Its arguments are `with_roles`'s.

    ``bare`` is each text less any word for its tissue, and ``tissues`` has those words' meanings.
    """

    def __init__(
        self,
        cores: Sequence[Core],
        links: Mapping[str, str] | None,
        controls: Sequence[str],
        sure_ids: Sequence[str],
    ) -> None:
        self.links = links
        texts = []
        for core in cores:
            texts += [text for text in (core.core, core.patient) if text]
        parts = split_tissues({text for text in texts if loose_id(text) not in (links or {})})
        self.tissues = {text: part.tissue for text, part in parts.items()}
        self.bare = {text: parts[text].id if text in parts else text for text in texts}
        self.spellings = usual_spellings(self.bare[text] for text in texts)
        self.sure_ids = {self.bare.get(text, text) for text in sure_ids}
        self.sure_ids |= {self.spellings.get(text, text) for text in self.sure_ids}

        self.usual_controls = _usual_controls({*self.bare.values(), *(links or {}).values()})
        self.given_controls = [
            _control_pattern(self.bare.get(name, name)) for name in controls if name
        ]

        self.not_ids: set[str] = set()
        if links is None:
            patients = [self._patient(core) for core in cores if not self._control(core)]
            self.not_ids = not_ids(Counter(filter(None, patients))) - self.sure_ids

    def with_role(self, core: Core) -> Core:
        control = self._control(core)
        if control:
            return Core(control, None, "control")
        patient = self._patient(core)
        if not patient or patient in self.not_ids:
            return Core(core.core, None, "unassigned")
        return Core(core.core, patient, "patient")

    def _patient(self, core: Core) -> str:
        if self.links is not None:
            return self.links.get(loose_id(self.bare[core.core]), "")
        return self.spellings[self.bare[core.patient]] if core.patient else ""

    def _control(self, core: Core) -> str | None:
        """Return the name of the control that a core is, by its own id or by its patient's."""
        for name in (self.bare[core.core], self._patient(core)):
            if name in self.sure_ids:
                continue
            is_given = any(pattern.fullmatch(_spelt(name)) for pattern in self.given_controls)
            if is_given or name in self.usual_controls:
                return name
        return None


def _usual_controls(ids: set[str]) -> set[str]:
    """Return the ids that name a usual control. But among many colons, "Colon 17" is a patient."""
    words = {text: word for text in ids if (word := control_word(text))}
    word_counts = Counter(word for word in words.values() if word not in _ALWAYS_CONTROLS)
    most = max(5, 0.3 * len(ids))
    return {text for text, word in words.items() if word_counts[word] <= most}


def _control_pattern(name: str) -> re.Pattern[str]:
    """A name that ends in a letter also stands for its numbered copies."""
    pattern = re.escape(_spelt(name))
    if name[-1].isalpha():
        pattern += r"(_?\d+)?"
    return re.compile(pattern)


def _spelt(name: str) -> str:
    """Return a name as `plain` does, unless it is only a sign, such as "*"."""
    return plain(name) or name


def _with_studied_tissue(tissues: dict[str, str], patients_cores: Sequence[str]) -> dict[str, str]:
    """In an array of metastases, or of DCIS, those are what is studied: call them tumour.

    With as many of the one as of the other, nothing says which, and neither counts.
    """
    if any(tissues.get(text, "tumour") == "tumour" for text in patients_cores):
        return tissues
    counts = Counter(tissue for tissue in tissues.values() if tissue != "normal")
    commonest = [tissue for tissue, count in counts.items() if count == max(counts.values())]
    if len(commonest) != 1:
        return tissues
    (studied,) = commonest
    return {text: "tumour" if tissue == studied else tissue for text, tissue in tissues.items()}


def _count_from_one(ids: Sequence[str]) -> bool:
    """Say whether ids are small running numbers that do not call themselves patients."""
    numbers = set()
    for text in ids:
        match = re.fullmatch(r"(\D*)(\d{1,4})", text)
        if not match or plain(match[1]).startswith(("p", "case")):
            return False
        numbers.add(int(match[2]))
    return bool(numbers) and min(numbers) <= 4 and max(numbers) <= 2 * len(numbers)
