"""Draws a result with matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import Array, Arrays
from ._diagnostics import usage_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More lines than this for one name are drawn as an even sample of them.
_MOST_LINES = 200
# More names than this get no legend, which would cover the lines.
_MOST_LEGEND_ENTRIES = 20


def courses(arrays: Arrays, has_statistics: bool, names: Sequence[str], ax: Axes | None) -> Axes:
    """A colour for each name, a line for each set and run, and a band of one deviation about each mean."""
    axis = arrays.dims[-1] if arrays.dims else None
    if axis not in ("time", "step"):
        raise usage_error(
            "this result has no time course to plot",
            "choose columns with `select`, or draw from `to_pandas()`" if axis == "row" else None,
        )
    known = [name.removesuffix("-mean") for name in arrays.values if not has_statistics or name.endswith("-mean")]
    names = [name.removesuffix("-mean") if has_statistics else name for name in names] or known
    for name in names:
        if name not in known:
            raise usage_error(f"the result has no `{name}` to plot", f"it has {', '.join(known)}")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]

    x = arrays.coordinates[axis][1]
    for name in names:
        lines = _sample(arrays.values[f"{name}-mean" if has_statistics else name])
        opacity = max(len(lines) ** -0.5, 0.1)
        colour = ax.plot(x, lines[0], label=name, alpha=opacity)[0].get_color()
        if len(lines) > 1:
            ax.plot(x, lines[1:].T, color=colour, alpha=opacity)
        if has_statistics:
            for mean, deviation in zip(lines, _sample(arrays.values[f"{name}-sd"]), strict=True):
                ax.fill_between(x, mean - deviation, mean + deviation, color=colour, alpha=opacity / 5, linewidth=0)
    ax.set_xlabel(axis)
    if len(names) <= _MOST_LEGEND_ENTRIES:
        for handle in ax.legend().get_lines():
            handle.set_alpha(1)
    return ax


def _sample(array: Array) -> Array:
    lines = array.reshape(-1, array.shape[-1])
    return lines.take(np.linspace(0, len(lines) - 1, min(len(lines), _MOST_LINES)).round().astype(int), axis=0)
