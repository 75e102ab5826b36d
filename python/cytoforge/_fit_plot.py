"""Draws a fit with matplotlib."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot

from ._arrays import Array, Table
from ._plot import chosen

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More experiments than this in one panel get no legend, as their colours repeat.
_MOST_LEGEND_ENTRIES = 10
# Positive values that differ by this factor get a logarithmic axis.
_LOGARITHMIC_RATIO = 30


def data(residuals: Table, courses: Table | None, names: Sequence[str]) -> Figure:
    """Measurements as dots. The fit is a line or a band from `courses`, or else a dash at each measurement."""
    figure, panels = _panels(chosen(names, _distinct(residuals["observableId"])))
    clock = "step" if courses is not None and "step" in courses else "time"
    for name, ax in panels.items():
        own = _rows(residuals, "observableId", name)
        experiments = _distinct(own["experiment"])
        # Steady states are drawn beyond the last time.
        is_timed = np.isfinite(own["time"])
        rest = 1.15 * own["time"][is_timed].max(initial=0) or 1.0
        for experiment in experiments:
            points = _rows(own, "experiment", experiment)
            times = np.where(np.isfinite(points["time"]), points["time"], rest)
            colour = ax.plot(times, points["measurement"], "o", markersize=4, label=_text(experiment))[0].get_color()
            is_drawn = courses is not None and _course(ax, courses, name, experiment, clock, colour)
            is_dashed = ~(np.isfinite(points["time"]) & is_drawn)
            ax.plot(times[is_dashed], points["simulation"][is_dashed], "_", markersize=12, color=colour)
        if not is_timed.all():
            ticks = [tick for tick in ax.get_xticks() if is_timed.any() and 0 <= tick <= rest / 1.15]
            ax.set_xticks([*ticks, rest], [*(f"{tick:g}" for tick in ticks), "∞"])
        ax.set(xlabel=clock, title=_text(name))
        if 1 < len(experiments) <= _MOST_LEGEND_ENTRIES:
            ax.legend(fontsize="small")
    return figure


def _course(ax: Axes, courses: Table, observable: str, experiment: str, clock: str, colour: Any) -> bool:
    """Whether there was a course to draw. Measurements that differ in their placeholders have a line each."""
    own = _rows(_rows(courses, "observableId", observable), "experiment", experiment)
    key = "observableParameters" if "observableParameters" in own else "experiment"
    lines = [line for value in _distinct(own[key]) if len((line := _rows(own, key, value))[clock]) > 1]
    for line in lines:
        ax.plot(line[clock], line["median" if "median" in line else "simulation"], color=colour)
        if "lower" in line:
            ax.fill_between(line[clock], line["lower"], line["upper"], color=colour, alpha=0.2, linewidth=0)
    return bool(lines)


def waterfall(starts: Table) -> Figure:
    figure, panels = _panels(["starts"])
    ax, objectives = panels["starts"], starts["objective"][np.isfinite(starts["objective"])]
    ax.plot(np.arange(1, len(objectives) + 1), objectives - objectives[0], ".-")
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel="start, the best first", ylabel="objective above the best", ylim=(-0.1, max(ax.get_ylim()[1], 1)))
    return figure


def profiles(table: Table, best: float, threshold: float, names: Sequence[str]) -> Figure:
    figure, panels = _panels(chosen(names, _distinct(table["parameter"])))
    for name, ax in panels.items():
        own = _rows(table, "parameter", name)
        ax.plot(own["value"], own["objective"] - best, ".-")
        ax.axhline(threshold, color="grey", linestyle="--")
        ax.set(xlabel=_text(name), ylabel="objective above the best", ylim=(-0.1 * threshold, 2 * threshold))
        ax.set_xscale("log" if _is_wide(own["value"]) else "linear")
    return figure


def samples(columns: Table, weights: Array | None, names: Sequence[str]) -> Figure:
    figure, panels = _panels(chosen(names, list(columns)))
    for name, ax in panels.items():
        values, is_wide = columns[name], _is_wide(columns[name])
        edges = np.histogram_bin_edges(np.log(values) if is_wide else values, "rice")
        ax.stairs(*np.histogram(values, np.exp(edges) if is_wide else edges, weights=weights), fill=True)
        ax.set(xlabel=_text(name), yticks=[], xscale="log" if is_wide else "linear")
    return figure


def _panels(names: Sequence[str]) -> tuple[Figure, dict[str, Axes]]:
    columns = max(math.ceil(math.sqrt(len(names))), 1)
    rows = max(math.ceil(len(names) / columns), 1)
    figure = pyplot.figure(figsize=(1 + 3.5 * columns, 0.7 + 2.8 * rows), layout="constrained")
    return figure, {name: figure.add_subplot(rows, columns, place) for place, name in enumerate(names, 1)}


def _rows(table: Table, column: str, value: str) -> Table:
    is_kept = table[column] == value
    return {name: cells[is_kept] for name, cells in table.items()}


def _distinct(cells: Array) -> list[str]:
    return list(dict.fromkeys(cells))


def _is_wide(values: Array) -> bool:
    return bool(0 < values.min() * _LOGARITHMIC_RATIO < values.max())


def _text(name: str) -> str:
    """A name as matplotlib draws it, and not as a formula."""
    return name.replace("$", r"\$")
