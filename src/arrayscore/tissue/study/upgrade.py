"""Creating a study's store, or bringing it to today's format after keeping a copy."""

import getpass
import shutil
from contextlib import closing, suppress
from pathlib import Path

import filelock

from arrayscore.errors import InputError
from arrayscore.files.atomic import replacing
from arrayscore.tissue.study import migrations, schema
from arrayscore.tissue.study.database import Database, connect, transaction
from arrayscore.tissue.study.folder import OUTPUTS, STORE, UPGRADE_LOCK, backup_folder
from arrayscore.tissue.study.history import History, Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.messages import Problem

WAIT_SECONDS = 10  # for another program that is upgrading the same study
COMMANDS = "commands"  # the sitting of changes that no reader's U should take back


def author(name: str | None = None) -> Sitting:
    """Return who runs a command: the person named, or else whoever is logged in."""
    if name:
        return Sitting(name, COMMANDS)
    with suppress(OSError, KeyError, InputError):  # a container may have no name for its user
        return Sitting(getpass.getuser(), COMMANDS)
    return Sitting("unnamed user", COMMANDS)


def bring_up_to_date(folder: Path) -> None:
    """Leave a store of today's format in a folder, whatever it has now."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / UPGRADE_LOCK, timeout=WAIT_SECONDS):
            _create_or_upgrade(folder)
    except filelock.Timeout as error:
        raise InputError(Problem.OPEN_IN_EARLIER_RELEASE, folder=folder) from error


def _create_or_upgrade(folder: Path) -> None:
    with closing(connect(folder / STORE)) as sql:
        version = schema.checked_format(sql, folder / STORE)
        if version is None:
            schema.create_tables(sql)
        elif version < schema.FORMAT_VERSION:
            _keep_copies(folder, version)
            details = {"old_format": version, "copy": backup_folder(version)}
            event = NewEvent(sitting=author(), kind=Kind.UPGRADE, details=details)
            with transaction(sql, writes=True):  # so that a kill leaves the old format whole
                migrations.upgrade(sql, version)
                History(Database(folder, sql)).add(event)


def _keep_copies(folder: Path, version: int) -> None:
    """Copy the store, and the tables too, since an earlier release did not notice edits in them."""
    for name in (STORE, *OUTPUTS):
        if (folder / name).exists():
            copy = folder / backup_folder(version) / name
            with (folder / name).open("rb") as source, replacing(copy) as target:
                shutil.copyfileobj(source, target)
