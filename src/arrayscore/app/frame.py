"""The frame round every page: the study's name, the way to the other pages, and the dialogs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse

from arrayscore.app.addresses import Address, Rights
from arrayscore.app.messages import for_page
from arrayscore.files.page import render_page
from arrayscore.tissue.export.report import TEMPLATE

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Tab:
    """A page that the header leads to, and the least rights that it needs."""

    path: str
    label: str
    rights: Rights


TABS = (
    Tab("slides", "Slides", Rights.OWNER),
    Tab("desk", "Review", Rights.BLIND),
    Tab("gallery", "Gallery", Rights.READER),
    Tab("readers", "Readers", Rights.OWNER),
    Tab("results", "Results", Rights.MANAGER),
    Tab("history", "History", Rights.MANAGER),
)


def study_page(
    request: Request, address: Address, template: str, tab: str, **context: Any
) -> HTMLResponse:
    """Render a template that extends ``frame.html``, under the tab whose path is ``tab``.

    The page's scripts find ``data`` through ``page.js``.
    """
    news: list[str] = []
    if address.rights >= Rights.MANAGER:
        news = [for_page(line) for line in address.study.news]
        address.study.news = []  # it is told once
    is_owner = address.rights == Rights.OWNER
    context["data"] = {"rights": address.rights.name.lower(), **context.get("data", {})}
    return _page(
        template,
        title=address.study.live.results.contents.title,
        sitting=address.sitting,
        rights=address.rights.name.lower(),
        tabs=[shown for shown in TABS if shown.rights <= address.rights],
        tab=tab,
        news=news,
        home=f"../{request.app.state.app.home_token}/" if is_owner else None,
        **context,
    )


def first_page(template: str, **context: Any) -> HTMLResponse:
    """Render a page that has no study."""
    return _page(template, title="", sitting=None, tabs=[], news=[], home="./", **context)


def _page(template: str, **context: Any) -> HTMLResponse:
    return HTMLResponse(render_page(TEMPLATES / template, [TEMPLATE.parent], **context))
