"""The words in which a map says what tissue a core was taken from."""

import re
from collections.abc import Collection
from typing import NamedTuple

from arrayscore.files.rows import plain


class _Words(NamedTuple):
    """Regular expressions for one tissue."""

    abbreviations: list[str]  # after an id, or alone in a column
    words: list[str]  # after an id, or anywhere in a column's text
    phrases: list[str]  # only in a column's text, as `plain` writes it


# The first that fits a column's text is taken, so "non tumour" is normal.
_WORDS = {
    "normal": _Words(
        abbreviations=["n"],
        words=["(?<!ab)normal", "benign"],
        phrases=["^nat$", "^non_(tumou?r|cancer|malign|neoplas)"],
    ),
    "dcis": _Words(abbreviations=["dcis"], words=[], phrases=["in_situ"]),
    "metastasis": _Words(
        abbreviations=["met", "ln"], words=["metastasis"], phrases=["metasta", "lymph_node"]
    ),
    "tumour": _Words(
        abbreviations=["t"],
        words=["tumou?r", "cancer"],
        phrases=["malignant", "carcinoma", "invasive", "primary"],
    ),
}
_ANY_TISSUE = "|".join(
    f"(?P<{tissue}>{'|'.join(names.words + names.abbreviations)})"
    for tissue, names in _WORDS.items()
)
_ID_AND_TISSUE = re.compile(rf"(?i)(.*\d.*?)[-_ /(]*(?:{_ANY_TISSUE})[-_ ]?\d?\)?")
_CONTROL = re.compile(
    r"(?:.*_)?(tonsil|liver|kidney|placenta|spleen|appendix|colon|lung|muscle|skin|testis|thyroid"
    r"|lymph_?node|brain|pancreas|prostate|uterus|myometrium|endometrium|cervix|ovary|heart|breast"
    r"|stomach|thymus|adrenal|bladder|normal|control|ctrl|ctl|marker|orientation|ink|cell_?line"
    r"|mcf_?7|t_?47_?d|mda_?mb|sk_?br|bt_?474|hela)s?(?:[_\d].*)?"
)


class IdAndTissue(NamedTuple):
    """The two parts of a text such as "P101 tumour"."""

    id: str
    tissue: str


def tissue_described(text: str) -> str:
    """Return normal, dcis, metastasis or tumour for a column's text; or "" if it says none."""
    description = plain(text)
    for tissue, names in _WORDS.items():
        pattern = "|".join(names.words + names.phrases)
        if description in names.abbreviations or re.search(pattern, description):
            return tissue
    return ""


def split_tissues(texts: Collection[str]) -> dict[str, IdAndTissue]:
    """Split those texts that name a tissue after an id, such as "P101 tumour" or "P101-N".

    One or two letters may be part of an id, unless some id has two tissues, as with a T and an N.
    """
    parts = {}
    spelt_out = {}
    for text in texts:
        match = _ID_AND_TISSUE.fullmatch(text)
        if not match or not match.lastgroup:
            continue
        parts[text] = IdAndTissue(id=match[1], tissue=match.lastgroup)
        if len(match[match.lastgroup]) > 2:
            spelt_out[text] = parts[text]
    ids = {part.id for part in parts.values()}
    some_id_has_two = len(ids) < len(set(parts.values()))
    return parts if some_id_has_two else spelt_out


def control_word(text: str) -> str | None:
    """Return the word in a text that names a usual control, such as tonsil or a cell line."""
    match = _CONTROL.fullmatch(plain(text))
    return match[1] if match else None
