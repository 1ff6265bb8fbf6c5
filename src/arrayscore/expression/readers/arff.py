"""Weka's ARFF. SciPy's reader refuses string attributes, which is where sample ids are kept."""

import csv
import re
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.expression.readers.matrix import Expression, build, numbered, require_size
from arrayscore.expression.readers.messages import Problem
from arrayscore.expression.readers.table import NOT_MEASURED
from arrayscore.files.rows import plain

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)
_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|%.*""")


def read_arff(path: Path, lines: list[str]) -> Expression:
    """Numeric attributes are genes. A string attribute with no repeats names the samples."""
    bare = (_COMMENT.sub(r"\1", line) if "%" in line else line for line in lines)
    lines = [line.strip() for line in bare if line.strip()]
    start = next((k for k, line in enumerate(lines) if line.lower() == "@data"), len(lines))
    found = filter(None, map(_ATTRIBUTE.fullmatch, lines[:start]))
    attributes = [(match[1] or match[2] or match[3] or "", match[4].lower()) for match in found]
    numeric = [
        k
        for k, (name, kind) in enumerate(attributes)
        if kind.startswith(("numeric", "real", "integer")) and plain(name) not in NOT_MEASURED
    ]
    text: dict[int, list[str]] = {k: [] for k in sorted({*range(len(attributes))} - {*numeric})}
    data = lines[start + 1 :]
    require_size(path, len(data) * len(numeric))
    values = np.empty((len(data), len(numeric)))
    for index, line in enumerate(data):
        quote = '"' if '"' in line and "'" not in line else "'"
        try:
            row = next(csv.reader([line], quotechar=quote, skipinitialspace=True))
            if len(row) != len(attributes):
                raise ValueError(f"{len(row)} values for {len(attributes)} attributes")
            values[index] = ["nan" if row[k].strip() == "?" else row[k] for k in numeric]
        except (ValueError, csv.Error) as error:
            raise InputError(
                Problem.BAD_ARFF_SAMPLE, path=path, number=index + 1, cause=str(error)[:80]
            ) from None
        for k, cells in text.items():
            cells.append(row[k].strip())
    ids = (c for k, c in text.items() if attributes[k][1] == "string" and len({*c}) == len(c))
    annotations = {attributes[k][0]: cells for k, cells in text.items()}
    genes = [attributes[k][0] for k in numeric]
    return build(path, values, next(ids, numbered(len(data))), genes, dict(annotations))
