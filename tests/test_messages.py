"""Every notice and error is a code that can be worded, and only cli/ speaks of flags."""

import ast
import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from string import Formatter
from types import ModuleType

import pytest
import typer.main

import arrayscore
from arrayscore.cli.main import app
from arrayscore.errors import Code, Message, Option, as_typed

PACKAGE = Path(arrayscore.__file__).parent
# A long flag, "-o" within a sentence, or a command as it is typed. CSS has variables like flags.
TYPED = re.compile(r"(?<![\w-])(?<!var\()--[a-z]|\w -o\b|'arrayscore (tissue|expression) ")


@dataclass(frozen=True)
class Source:
    """One file of the package."""

    path: Path
    module: ModuleType
    nodes: list[ast.AST]

    def place(self, node):
        return f"{self.path}:{node.lineno}"

    def calls(self, *names):
        """The calls with arguments of any function or method that has one of these names."""
        for node in self.nodes:
            if isinstance(node, ast.Call) and node.args:
                name = ast.unparse(node.func).rpartition(".")[2]
                if name in names:
                    yield node

    def value_of(self, node):
        """What a dotted name such as Problem.EMPTY stands for; None for anything else."""
        if isinstance(node, ast.Name):
            return getattr(self.module, node.id, None)
        if isinstance(node, ast.Attribute):
            return getattr(self.value_of(node.value), node.attr, None)
        return None


class AnyValue:
    """Stands for a value of whatever kind a text asks for, but refuses a malformed format."""

    def __format__(self, spec):
        for example in (1, "text"):
            try:
                return format(example, spec)
            except ValueError:
                continue
        raise ValueError(f"no value can be formatted by {spec!r}")

    def __getattr__(self, name):
        return self

    def __getitem__(self, index):
        return self


@pytest.fixture(scope="module")
def sources():
    sources = []
    for file in sorted(PACKAGE.rglob("*.py")):
        if file.name == "__main__.py":
            continue
        path = file.relative_to(PACKAGE)
        name = ".".join(["arrayscore", *path.with_suffix("").parts]).removesuffix(".__init__")
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        sources.append(Source(path=path, module=importlib.import_module(name), nodes=nodes))
    return sources


@pytest.fixture(scope="module")
def code_classes(sources):
    """Importing the sources has defined them all."""
    return [kind for kind in descendants(Code) if kind.__module__.startswith("arrayscore.")]


@pytest.fixture(scope="module")
def codes(code_classes):
    codes = [code for kind in code_classes for code in kind]
    assert len(codes) > 100
    return codes


@pytest.fixture(scope="module")
def typed_names():
    """Every option and command of the command line, as a message words it."""
    return set(names_under(typer.main.get_command(app), "arrayscore"))


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def names_under(command, line):
    yield f"'{line}'"
    for parameter in command.params:
        yield from parameter.opts
        yield from parameter.secondary_opts
    for name, child in getattr(command, "commands", {}).items():
        yield from names_under(child, f"{line} {name}")


def value_names(code):
    """The names of the values that a code's text needs."""
    fields = [field for _, field, _, _ in Formatter().parse(code.value) if field is not None]
    return {re.split(r"[.\[]", field)[0] for field in fields}


def example_of(code):
    return Message(code, **{name: AnyValue() for name in value_names(code)})


def full_name(code):
    return f"{type(code).__module__}.{code}"


def is_written_text(node):
    if isinstance(node, ast.BinOp):
        return is_written_text(node.left) or is_written_text(node.right)
    if isinstance(node, ast.IfExp):
        return is_written_text(node.body) or is_written_text(node.orelse)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.JoinedStr)


def test_every_code_can_be_worded(codes):
    faults = []
    for code in codes:
        try:
            example_of(code)
        except (LookupError, TypeError, ValueError) as error:
            faults.append(f"{full_name(code)}: {error!r}")
    assert not faults, "\n".join(faults)


def test_no_two_codes_of_a_kind_share_a_text(code_classes):
    """An enumeration would take the second for another name of the first."""
    aliases = []
    for kind in code_classes:
        for name, code in kind.__members__.items():
            if name != code.name:
                aliases.append(f"{full_name(code)} and {name}")
    assert not aliases, "\n".join(aliases)


def test_every_message_is_given_the_values_that_its_text_needs(sources):
    faults = []
    for source in sources:
        for call in source.calls("InputError", "Message", "error"):
            code = source.value_of(call.args[0])
            given = {keyword.arg for keyword in call.keywords}
            if not isinstance(code, Code) or None in given:  # None stands for **values
                continue
            if missing := value_names(code) - given:
                faults.append(f"{source.place(call)}: lacks {sorted(missing)}")
    assert not faults, "\n".join(faults)


def test_the_options_and_commands_that_codes_name_exist(codes, typed_names):
    unknown = []
    for code in codes:
        for name in example_of(code).options:
            if as_typed(name) not in typed_names:
                unknown.append(f"{full_name(code)}: <{name}>")
    assert not unknown, "\n".join(unknown)


def test_the_options_that_are_given_as_values_exist(sources, typed_names):
    unknown = []
    for source in sources:
        for call in source.calls("Option"):
            name = call.args[0]
            is_ours = source.value_of(call.func) is Option  # Typer has one too
            if not is_ours or not isinstance(name, ast.Constant):
                continue
            if as_typed(name.value) not in typed_names:
                unknown.append(f"{source.place(call)}: {name.value}")
    assert not unknown, "\n".join(unknown)


def test_only_the_command_line_speaks_of_flags(sources):
    places = []
    for source in sources:
        if source.path.parts[0] in ("cli", "errors.py"):
            continue
        for node in source.nodes:
            if isinstance(node, ast.JoinedStr) and re.search(r"(?<!-)--\{", ast.unparse(node)):
                places.append(source.place(node))
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and TYPED.search(node.value):
                places.append(source.place(node))
    assert not places, "\n".join(places)


def test_no_error_is_a_bare_string(sources):
    places = []
    for source in sources:
        for call in source.calls("InputError", "error"):
            if is_written_text(call.args[0]):
                places.append(source.place(call))
    assert not places, "\n".join(places)
