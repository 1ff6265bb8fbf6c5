"""What files' and folders' names suggest of their marker and block. A person confirms it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from arrayscore.tissue.score.markers import MARKERS, OTHER_NAMES, marker_key

# Besides the markers' own names, and the other names that `marker_key` knows.
_SPELT_OUT = {
    "estrogen": "er",
    "oestrogen": "er",
    "eralpha": "er",
    "progesterone": "pr",
    "ecad": "ecadherin",
}
_GAP = r"[-_ .]?"
# "ER positive", "HER2+" and "ER study" say whose the tissue is, and not how it is stained.
_OF_PATIENTS = r"\+|[-_ ]*(?:pos|neg|low|high|cohort|study|cases)"
_BLOCK = re.compile(
    r"(?<![a-z])(?P<word>tma|block|blk)"
    r"(?:[-_ #]*(?P<number>\d{1,3})(?P<letter>[a-wyz])?|[-_ ]+(?P<only_letter>[a-z]))(?![a-z\d])",
    re.IGNORECASE,
)
_UNSTAINED = re.compile(r"(?<![a-z])(?:h ?& ?e|he|hne|h_e|h-e)(?![a-z\d])", re.IGNORECASE)
FOLDERS_READ = 2  # above a file, as in "ER/TMA 1/A1.jpg"


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """None is what the names leave open."""

    marker: str | None = None  # its key
    block: str | None = None
    is_h_and_e: bool = False


def suggest(paths: Sequence[Path], own_markers: Iterable[str] = ()) -> list[Suggestion]:
    """Return a suggestion for each slide or spot file.

    A file's name counts before its folder's. A name with two markers or two blocks suggests
    none, and so does a folder in which some file names another. ``own_markers`` are the keys of a
    study's markers, beyond those that are built in.
    """
    keys = tuple(sorted({*filter(None, MARKERS), *own_markers}))
    markers = _from_names(paths, cache(partial(_markers_in, keys=keys)))
    blocks = _from_names(paths, cache(_blocks_in))
    suggestions = []
    for path, marker, block in zip(paths, markers, blocks, strict=True):
        if _UNSTAINED.search(path.stem) and not _markers_in(path.stem, keys):
            suggestions.append(Suggestion(block=block, is_h_and_e=True))
        else:
            suggestions.append(Suggestion(marker=marker, block=block))
    return suggestions


def without_doubtful_blocks(slides: Sequence[Suggestion]) -> list[Suggestion]:
    """Drop a block that has one stain twice, since its name then hides several blocks.

    The slides of a block share its map, so a wrong block would give spots to the wrong patients.
    """
    stains = Counter((slide.block, slide.marker) for slide in slides if not slide.is_h_and_e)
    doubtful = {block for (block, _), count in stains.items() if count > 1}
    return [replace(slide, block=None) if slide.block in doubtful else slide for slide in slides]


def _from_names(paths: Sequence[Path], read: Callable[[str], set[str]]) -> list[str | None]:
    """Return for each path the one thing that the nearest name says, as ``read`` finds it."""
    said_within: dict[Path, set[str]] = defaultdict(set)
    for path in paths:
        said = read(path.stem)
        for folder in path.parents[:FOLDERS_READ]:
            said = said | read(folder.name)
            said_within[folder] |= said
    chosen = []
    for path in paths:
        said = read(path.stem)
        for folder in path.parents[:FOLDERS_READ]:
            if not said and read(folder.name):
                said = said_within[folder]
        chosen.append(min(said) if len(said) == 1 else None)
    return chosen


def _markers_in(name: str, keys: tuple[str, ...]) -> set[str]:
    return {key for pattern, key in _marker_patterns(keys) if pattern.search(name)}


@cache
def _marker_patterns(keys: tuple[str, ...]) -> list[tuple[re.Pattern[str], str]]:
    spellings = {key: key for key in keys} | _SPELT_OUT
    for spelling in OTHER_NAMES:
        spellings[spelling] = marker_key(spelling) or spelling
    patterns = []
    for spelling, key in spellings.items():
        whole_word = rf"(?<![^\W\d_]){_spelling_pattern(spelling)}(?![^\W_])"
        rest = rf"(?!(?:{_GAP}neu)?(?:{_OF_PATIENTS}))"
        patterns.append((re.compile(whole_word + rest, re.IGNORECASE), key))
    return patterns


def _spelling_pattern(spelling: str) -> str:
    """Let "Ki-67" be "ki67", but neither "E_R" be "er" nor "CD4_5" be "cd45"."""
    if len(spelling) <= 2:
        return re.escape(spelling)
    pieces = re.findall(r"\d+|[^/]", spelling)
    return _GAP.join(map(re.escape, pieces))


def _blocks_in(name: str) -> set[str]:
    blocks = set()
    for match in _BLOCK.finditer(name):
        if match["number"]:
            block = f"{int(match['number'])}{match['letter'] or ''}"
        elif _UNSTAINED.match(name, match.start("only_letter")):
            continue
        else:
            block = match["only_letter"]
        prefix = "TMA " if match["word"].lower() == "tma" else ""
        blocks.add(prefix + block.upper())
    return blocks
