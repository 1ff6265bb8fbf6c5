"""GenePattern's formats: GCT 1.2 and 1.3, RES and CLS."""

from itertools import chain, islice
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.expression.readers.matrix import Expression
from arrayscore.expression.readers.messages import Notice, Problem
from arrayscore.expression.readers.table import parse_table, to_expression
from arrayscore.files.rows import is_missing, listing, split_lines


def read_gct(path: Path, lines: list[str]) -> Expression:
    """Read a GCT file. The rows present count, not the size that it declares."""
    rows = (row for row in split_lines(path, lines) if any(row))
    head = list(islice(rows, 3))
    sizes = [int(size) for size in " ".join(chain(*head[1:2])).split() if size.isdecimal()]
    if len(head) < 3 or len(sizes) not in (2, 4):
        raise InputError(Problem.GCT_WITHOUT_SIZE, path=path)
    n_text, n_about = (1 + sizes[2], sizes[3]) if len(sizes) == 4 else (2, 0)
    about = [row + [""] * (len(head[2]) - len(row)) for row in islice(rows, min(n_about, 10**6))]
    table = parse_table(path, chain(head[2:], rows), n_text)
    table.about_columns |= {row[0]: row[n_text : n_text + len(table.columns)] for row in about}
    described = table.about_rows.pop("Description", [])
    # The column may hold gene symbols, whole sentences, or "na".
    symbols = ["" if is_missing(cell) or " " in cell else cell for cell in described]
    if len(set(symbols)) > len(symbols) / 3:
        table.about_rows = {"symbol": symbols} | table.about_rows
    expression = to_expression(path, table)
    if list(table.values.shape) != sizes[:2]:
        expression.notes.append(
            Message(
                Notice.GCT_OF_OTHER_SIZE,
                declared_genes=sizes[0],
                declared_samples=sizes[1],
                genes=len(table.rows),
                samples=len(table.columns),
            )
        )
    return expression


def read_res(path: Path, lines: list[str]) -> Expression:
    """Read a RES file, leaving out the call that follows each value."""
    rows = (row for row in split_lines(path, lines) if any(row))
    header, *head = islice(rows, 3)
    # A line of sample descriptions, which may be blank, and the number of genes come first.
    start = next((k + 1 for k, row in enumerate(head) if not any(row[1:])), 0)
    body = (row[1:2] + row[2::2] for row in chain(head[start:], rows))
    return to_expression(path, parse_table(path, chain([header[1:2] + header[2::2]], body), 1))


def read_cls(path: Path, lines: list[str], n_samples: int) -> list[str]:
    """Return the labels of a CLS file, which follow the order of the matrix."""
    words = [line.replace("#", "# ", 1).split() for line in lines if line.strip()]
    if len(words) < 3 or words[1][0] != "#" or not words[0][0].isdecimal():
        raise InputError(Problem.NOT_CLS, path=path)
    names, labels = words[1][1:], list(chain(*words[2:]))
    if len(labels) != n_samples:
        raise InputError(
            Problem.CLS_OF_OTHER_SIZE, path=path, labels=len(labels), samples=n_samples
        )
    if set(labels) <= set(names) or not all(label.isdecimal() for label in labels):
        return labels
    numbers = [int(label) for label in labels]
    start = int(min(numbers) == 1 and max(numbers) == len(names))
    if max(numbers) - start >= len(names):
        raise InputError(Problem.CLS_LABEL_WITHOUT_NAME, path=path, label=max(numbers))
    if (order := list(dict.fromkeys(numbers))) != sorted(order):
        raise InputError(Problem.CLS_ORDER_AMBIGUOUS, path=path, labels=listing(order))
    return [names[number - start] for number in numbers]
