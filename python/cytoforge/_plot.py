"""Draws a result with matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, Arrays
from ._diagnostics import usage_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More lines than this for one name are drawn as an even sample of them.
_MOST_LINES = 200
# More names than this get no legend, which would cover the lines.
_MOST_LEGEND_ENTRIES = 20


def courses(
    arrays: Arrays, has_statistics: bool, names: Sequence[str], colours: dict[str, str], ax: Axes | None
) -> Axes:
    """A line for each set and run, and a band about each line of statistics. A name not in `colours` takes the next."""
    axis = arrays.dims[-1] if arrays.dims else None
    if axis not in ("time", "step"):
        raise usage_error(
            "this result has no time course to plot",
            "choose columns with `select`, or draw from `to_pandas()`" if axis == "row" else None,
        )
    known = [name.removesuffix("-mean") for name in arrays.values if not has_statistics or name.endswith("-mean")]
    names = chosen([name.removesuffix("-mean") if has_statistics else name for name in names], known)
    ax = ax or _new_axes()
    x = arrays.coordinates[axis][1]
    for name in names:
        lines, *edges = map(_sample, _band(arrays, name) if has_statistics else [arrays.values[name]])
        opacity = max(len(lines) ** -0.5, 0.1)
        colour = ax.plot(x, lines[0], label=name, alpha=opacity, color=colours.get(name))[0].get_color()
        if len(lines) > 1:
            ax.plot(x, lines[1:].T, color=colour, alpha=opacity)
        for low, high in zip(chain(*edges[::2]), chain(*edges[1::2]), strict=True):
            ax.fill_between(x, low, high, color=colour, alpha=opacity / 5, linewidth=0)
    ax.set_xlabel(axis)
    if len(names) <= _MOST_LEGEND_ENTRIES:
        for handle in ax.legend().get_lines():
            handle.set_alpha(1)
    return ax


def histograms(arrays: Arrays, summary: dict[str, Any], names: Sequence[str], ax: Axes | None) -> Axes:
    """The distribution of each measure over all sets and runs, from its values or else from the summary."""
    bars = {own["name"]: own for own in summary.get("histograms", [])}
    known = [name for name in summary["measures"] if name in bars or (name in arrays.values and arrays.dims)]
    if not known:
        raise usage_error("this result has no time course or distribution to plot", "draw from `to_pandas()`")
    names = chosen(names, known)
    ax = ax or _new_axes()
    for name in names:
        if name in bars:
            counts = np.array(bars[name]["counts"])
            edges = bars[name]["start"] + bars[name]["width"] * np.arange(len(counts) + 1)
        else:
            values = arrays.values[name]
            counts, edges = np.histogram(values[np.isfinite(values)], "rice")
        ax.stairs(counts, edges, fill=True, alpha=len(names) ** -0.5, label=name)
    ax.set(xlabel=names[0] if len(names) == 1 else "value", ylabel="runs")
    if len(names) > 1:
        ax.legend()
    return ax


def sweep_of_steady_states(arrays: Arrays, summary: dict[str, Any]) -> str | None:
    """For a table of steady states in which just one swept name varies, that name."""
    if summary.get("measures", [])[-2:] != ["residual", "stable"] or "stable" not in arrays.values:
        return None
    swept = {name: column for name, column in arrays.to_table().items() if name not in summary["measures"]}
    varied = [name for name, column in swept.items() if column.dtype == float and np.ptp(column) > 0]
    return varied[0] if len(varied) == 1 else None


def steady_states(arrays: Arrays, swept: str, known: list[str], names: Sequence[str], ax: Axes | None) -> Axes:
    """A dose-response curve or a bifurcation diagram, with a colour for each name."""
    table, names = arrays.to_table(), chosen(names, known)
    ax = ax or _new_axes()
    is_stable = table["stable"] == 1
    for name in names:
        colour = ax.plot(table[swept][is_stable], table[name][is_stable], "o", markersize=4, label=name)[0].get_color()
        ax.plot(table[swept][~is_stable], table[name][~is_stable], "o", markersize=4, color=colour, fillstyle="none")
    ax.set_xlabel(swept)
    if len(names) <= _MOST_LEGEND_ENTRIES:
        ax.legend()
    return ax


def _band(arrays: Arrays, name: str) -> list[Array]:
    """The line of a name's statistics, and the lower and upper edges of each of its bands, the outermost first."""
    mean, deviation, prefix = arrays.values[f"{name}-mean"], arrays.values[f"{name}-sd"], f"{name}-q"
    quantiles = {float(key[len(prefix) :]): array for key, array in arrays.values.items() if key.startswith(prefix)}
    if len(quantiles) > 1:
        outer, *others = zip(sorted(quantiles), sorted(quantiles, reverse=True), strict=True)
        bands = [outer, *((low, high) for low, high in others if low < 50 < high)]
        return [quantiles.get(50, mean), *(quantiles[percent] for percent in chain(*bands))]
    # Values whose means are never negative, such as counts, get no band below 0.
    return [mean, np.maximum(mean - deviation, -np.inf if (mean < 0).any() else 0), mean + deviation]


def chosen(names: Sequence[str], known: list[str]) -> Sequence[str]:
    for name in names:
        if name not in known:
            raise usage_error(f"the result has no `{name}` to plot", f"it has {', '.join(known)}")
    return names or known


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots()[1]


def _sample(array: Array) -> Array:
    lines = array.reshape(-1, array.shape[-1])
    return lines.take(np.linspace(0, len(lines) - 1, min(len(lines), _MOST_LINES)).round().astype(int), axis=0)
