"""The frame shared by all HTML pages: self-contained, with users' text escaped."""

from pathlib import Path
from typing import Any

import jinja2

from arrayscore import __version__
from arrayscore.files.atomic import write_atomically


def write_page(path: Path, template: Path, **context: Any) -> None:
    """Render a template, which may extend ``page.html`` and include the files beside it."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("templates")])
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    write_atomically(
        path, environment.get_template(template.name).render(version=__version__, **context)
    )
