"""Turns the keywords `data` and `estimate` into what the engine's reader of plain tables takes."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._diagnostics import usage_error

# The name that messages give a table, and the bytes of its file.
Data: TypeAlias = tuple[str, bytes]


def as_file(data: Any) -> Data:
    """A path, a data frame or a dict of arrays. In messages about the last two, the first row is line 2."""
    if isinstance(data, str | os.PathLike):
        return os.path.abspath(data), Path(data).read_bytes()
    import numpy as np

    if not (isinstance(data, Mapping) or hasattr(data, "columns")):
        raise TypeError(f"`data` takes a DataFrame, a dict of arrays or a path, not {type(data).__name__}")
    pairs = list(data.items()) if hasattr(data, "items") else [(name, data[name]) for name in data.columns]
    if hasattr(data, "index"):
        levels = [(name, data.index.get_level_values(place)) for place, name in enumerate(data.index.names) if name]
        pairs = [level for level in levels if level[0] not in data.columns] + pairs
    columns = [np.ma.asarray(column) for _, column in pairs]
    rows = max((len(column) for column in columns if column.ndim), default=1)
    cells = []
    for (name, _), column in zip(pairs, columns, strict=True):
        if column.shape not in ((), (rows,)):
            raise usage_error(f"`data`: `{name}` has the shape {column.shape}", f"give one value, or {rows}")
        if column.dtype.kind in "mM":
            raise usage_error(f"`data`: `{name}` holds dates or durations", "give numbers in the model's units")
        cells.append([_cell(value) for value in column.reshape(-1).tolist()] * (1 if column.ndim else rows))
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [[_cell(name) for name, _ in pairs], *zip(*cells, strict=True)]
    )
    return "<data>", text.getvalue().encode()


def _cell(value: Any) -> str:
    if value is None or str(value) == "<NA>":
        return ""
    return " ".join(str(int(value) if isinstance(value, bool) else value).split())
