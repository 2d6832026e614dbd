"""Reads a table from a CSV file as spreadsheets save it."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from byear.errors import UnreadableError

MAX_BYTES = 64 << 20
_DELIMITERS = ",;\t"
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]
    """By the column's own name, with no space at either end. A column that the file lacks isn't here."""


def read_sheet(path: Path, *, names: Mapping[str, str], required: Sequence[Sequence[str]]) -> list[Row]:
    """The rows under the first header that has all the columns of one of the `required` sets.

    `names` leads from each heading that people write, in lower case, to the column's own name. Other
    columns, blank rows and whatever is above the header are passed over.
    """
    text = _text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in islice(reader, _TITLE_ROWS):
                header = _header(cells, names)
                if any(set(columns) <= set(header) for columns in required):
                    below = io.StringIO(text, newline="").readlines()[reader.line_num :]
                    return _rows(path, below, reader.line_num, header, delimiter, names)
        except csv.Error:
            continue  # Under the wrong delimiter, quotes can swallow the file.
    wanted = ", or ".join(" and ".join(columns) for columns in required)
    raise UnreadableError(
        f"{path}: it has no header row with the columns {wanted}. "
        "Add one, with commas, semicolons or tabs between the columns."
    )


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"{path}: it is larger than the limit of 64 MB for a CSV file. Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(f'{path}: line {line} isn\'t UTF-8 text. Save it as "CSV UTF-8".') from error


def _header(cells: Sequence[str], names: Mapping[str, str]) -> list[str]:
    return [names.get(" ".join(cell.casefold().replace("_", " ").split()), "") for cell in cells]


def _rows(
    path: Path,
    lines: Sequence[str],
    above: int,
    header: Sequence[str],
    delimiter: str,
    names: Mapping[str, str],
) -> list[Row]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise UnreadableError(f"{path}: line {above} has two columns for the {twice[0]}. Rename one.")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], above + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells[len(header) :]):
                raise UnreadableError(
                    f"{path}: line {line} has more cells than the header. "
                    f"Put a name that holds {delimiter!r} in double quotes."
                )
            if any(cells) and _header(cells, names) != header:
                padded = zip(header, cells + [""] * len(header), strict=False)
                rows.append(Row(line, {name: cell for name, cell in padded if name}))
                if any("\n" in cell or "\r" in cell for cell in rows[-1].cells.values()):
                    raise csv.Error("a cell runs over several lines")
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise UnreadableError(
            f"{path}: at line {line}, {error}. Look for a quote that isn't closed."
        ) from error
    if not rows:
        raise UnreadableError(f"{path}: it has no rows under its header.")
    return rows
