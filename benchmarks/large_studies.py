"""Large studies, made by repeating the rows of a small one."""

import atexit
import shutil
import sqlite3
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from arrayscore.simulate.demo import run_demo


@cache
def large_study() -> Path:
    """Return the demo's ER slide repeated to 20,000 positions. It lasts until the program ends."""
    study = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, study)
    run_demo(study, markers=["er"])
    multiply(study, 1000)
    return study


def multiply(study: Path, copies: int) -> None:
    """Repeat a study's only slide in its store, with new patients, as if each had been scored."""
    with closing(sqlite3.connect(study / "study.sqlite")) as database, database:
        (spot_count,) = database.execute("SELECT max(id) FROM spots").fetchone()
        pictures = list(study.glob("pictures/[0-9]*"))
        for copy in range(1, copies):
            shift = copy * spot_count
            new_spot = {"spot_id": f"spot_id + {shift}"}
            _repeat(database, "slides", 1, {"id": f"1 + {copy}", "path": f"'{copy}.tif'"})
            spot_columns = {"id": f"id + {shift}", "slide_id": f"1 + {copy}"}
            _repeat(database, "spots", spot_count, spot_columns | {"fingerprint": f"'{copy}'"})
            new_patient = {"patient": f"patient || '-{copy}'"}
            _repeat(database, "assignments", spot_count, new_spot | new_patient)
            _repeat(database, "measurements", spot_count, new_spot)
            _repeat(database, "assessments", spot_count, new_spot)
            for picture in pictures:
                spot_id, _, rest = picture.name.partition("-")
                name = f"{int(spot_id) + shift}-{rest}"
                picture.with_name(name).hardlink_to(picture)
                database.execute(
                    "INSERT INTO written_files SELECT ?, digests FROM written_files WHERE name = ?",
                    (f"pictures/{name}", f"pictures/{picture.name}"),
                )


def _repeat(database: sqlite3.Connection, table: str, last: int, changed: dict[str, str]) -> None:
    """Copy the rows whose first column is at most ``last``, with some columns given as SQL."""
    names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(name, name) for name in names)
    database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {names[0]} <= {last}")
