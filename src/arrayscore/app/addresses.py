"""The app's secret addresses, and what each one may do.

The first part of every path is a token. A cookie would also reach other servers on this machine.
"""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from arrayscore.app.desk import Desk
from arrayscore.app.messages import Problem
from arrayscore.app.offers import Offers
from arrayscore.app.open_studies import OpenStudies, OpenStudy
from arrayscore.errors import InputError
from arrayscore.tissue.study.log import Sitting


class Rights(IntEnum):
    """Each may do all that those before it may."""

    BLIND = 0  # score spots, and see none of the machine's answers
    READER = 1  # see them too, and decide on spots
    MANAGER = 2  # see the results, and change the study's settings
    OWNER = 3  # read and write the disk, and invite readers


class Forbidden(InputError):
    """An address has asked for more than it may."""


@dataclass(frozen=True)
class Address:
    """One person's way into one study."""

    token: str
    rights: Rights
    study: OpenStudy
    desk: Desk
    offers: Offers = field(default_factory=Offers)

    @property
    def sitting(self) -> Sitting:
        """Who decides through it."""
        return self.desk.sitting


class App:
    """All that a running app holds. ``home_token`` opens its first page, which has no study yet.

    ``stop`` ends the server.
    """

    def __init__(self, stop: Callable[[], None] = lambda: None) -> None:
        self.home_token = secrets.token_urlsafe(24)
        self.studies = OpenStudies()
        self.stop = stop
        self._lock = threading.Lock()
        self._addresses: dict[str, Address] = {}

    def open(
        self,
        folder: Path,
        sitting: Sitting,
        rights: Rights,
        *,
        sample: int | None = None,
        create: bool = False,
    ) -> Address:
        """Return a sitting's address at a study. A blind sitting has no other rights."""
        study = self.studies.open(folder, create=create)
        if sitting.blind:
            rights = Rights.BLIND
        with self._lock:
            for address in self._addresses.values():
                is_same_sitting = address.study is study and address.sitting.key == sitting.key
                if is_same_sitting and address.rights == rights:
                    return address
            address = Address(
                token=secrets.token_urlsafe(24),
                rights=rights,
                study=study,
                desk=Desk(study.live, sitting, sample),
            )
            self._addresses[address.token] = address
        return address

    def addresses(self, study: OpenStudy) -> list[Address]:
        """Return a study's addresses, oldest first."""
        with self._lock:
            return [address for address in self._addresses.values() if address.study is study]

    def withdraw(self, address: Address) -> None:
        """Let an address open nothing any more."""
        with self._lock:
            self._addresses.pop(address.token, None)

    def is_home(self, token: str) -> bool:
        """Say whether a token is that of the first page."""
        return _is_same(token, self.home_token)

    def find(self, token: str) -> Address | None:
        """Return the address that a token opens."""
        with self._lock:
            matches = [found for known, found in self._addresses.items() if _is_same(token, known)]
        return matches[0] if matches else None


def _is_same(given: str, token: str) -> bool:
    """Compare in constant time, so that the time of a refusal gives nothing away."""
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


def _app(request: Request) -> App:
    app: App = request.app.state.app
    return app


def _with_rights(least: Rights) -> Callable[[Request], Address]:
    def address_of(request: Request) -> Address:
        address = _app(request).find(request.path_params["token"])
        if address is None or address.rights < least:
            is_blind = address is not None and address.rights == Rights.BLIND
            raise Forbidden(Problem.BLIND if is_blind else Problem.NOT_ALLOWED)
        return address

    return address_of


def _with_disk(request: Request) -> App:
    app = _app(request)
    if not app.is_home(request.path_params["token"]):
        _with_rights(Rights.OWNER)(request)
    return app


# A route says who may use it by the type of its argument.
Anyone = Annotated[Address, Depends(_with_rights(Rights.BLIND))]
Reader = Annotated[Address, Depends(_with_rights(Rights.READER))]
Manager = Annotated[Address, Depends(_with_rights(Rights.MANAGER))]
Owner = Annotated[Address, Depends(_with_rights(Rights.OWNER))]
OwnersApp = Annotated[App, Depends(_with_disk)]  # on the first page, or at an owner's address
