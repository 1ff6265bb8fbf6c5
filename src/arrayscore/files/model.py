"""The model file: a zip of plain arrays and one JSON document. Nothing in it is executed."""

import dataclasses
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic.dataclasses import is_pydantic_dataclass

from arrayscore import __version__
from arrayscore.errors import InputError, Option
from arrayscore.files.atomic import require_writable, write_atomically
from arrayscore.files.messages import Problem
from arrayscore.files.rows import MAX_BYTES, require_file

FORMAT_VERSION = 3
DOCUMENT = "model.json"
Model = TypeVar("Model")


def write_model(path: Path, kind: str, model: Any, parts: Mapping[str, type]) -> None:
    """Save lists, arrays, dictionaries with text keys, and the dataclasses tagged in ``parts``.

    A pydantic dataclass checks and builds its own parts when it is read, so those need no tags.
    """
    buffer, tags = io.BytesIO(), {part: tag for tag, part in parts.items()}
    with zipfile.ZipFile(buffer, "w") as archive:

        def encode(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            if isinstance(value, np.ndarray):
                name = f"{len(archive.filelist)}.npy"
                entry = zipfile.ZipInfo(name)
                entry.compress_type = zipfile.ZIP_DEFLATED if value.nbytes < 10**6 else 0
                with archive.open(entry, "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)
                return {"$array": [name]}
            if is_pydantic_dataclass(type(value)):
                return {"$type": [tags[type(value)]], **dataclasses.asdict(value)}
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return {"$type": [tags[type(value)]], **fields}

        header = {"kind": kind, "format_version": FORMAT_VERSION, "written_by": __version__}
        document = json.dumps({**header, "model": model}, default=encode)
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document, zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue())


def read_model(path: Path, kind: str, root: type[Model], parts: Mapping[str, type]) -> Model:
    """Load a model of the given kind, which may be built only from the dataclasses tagged."""
    require_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("too large")
            text = archive.read(DOCUMENT)
            _check_header(path, json.loads(text), kind)

            def decode(value: dict[str, Any]) -> Any:
                # The tags are lists, which no dictionary of users' text can imitate.
                if isinstance(value.get("$array"), list):
                    return np.load(io.BytesIO(archive.read(value["$array"][0])), allow_pickle=False)
                if isinstance(value.get("$type"), list):
                    # Format 1 spells its tags as ScoreMapping, not score_mapping.
                    tag = re.sub(r"\B(?=[A-Z])", "_", value.pop("$type")[0]).lower()
                    return parts[tag](**value)
                return value

            model = json.loads(text, object_hook=decode)["model"]
            if not isinstance(model, root):
                raise TypeError(type(model))
            return model
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(Problem.NOT_A_MODEL, path=path, command=_training_command(kind)) from None


def require_model_target(path: Path) -> None:
    """Refuse, before any training, to write a model over something that is not one."""
    require_writable(path)
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if DOCUMENT in archive.namelist():
                return
    raise InputError(Problem.OUTPUT_IS_NO_MODEL, path=path)


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, TypeError, ValueError),
)


def _check_header(path: Path, header: Any, kind: str) -> None:
    if header["format_version"] > FORMAT_VERSION:
        raise InputError(Problem.NEWER_MODEL, path=path, version=header["written_by"])
    if header["kind"] != kind:
        raise InputError(
            Problem.OTHER_KIND_OF_MODEL,
            path=path,
            kind=header["kind"],
            wanted=kind,
            command=_training_command(kind),
        )


def _training_command(kind: str) -> Option:
    return Option(f"{kind} train")
