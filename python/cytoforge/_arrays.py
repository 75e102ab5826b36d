"""Lays a solution out as named arrays over the axes set, run, and time or step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Table: TypeAlias = dict[str, Array]
# A column's name and cells. Cells of text are positions in the list that follows.
Column: TypeAlias = tuple[str, Array, list[str] | None]
# The columns with a cell for each set, whether runs are an axis, the times, the reported names, and their values.
# Measures have no times. If runs may end early, a further column has each row's time, or the earlier end of its run.
Trajectories: TypeAlias = tuple[list[Column], bool, Array | None, list[str], Array]

# The table's own columns. A model's name that equals one of these gets `_` appended.
_AXIS_COLUMNS = ("run", "time", "step")


@dataclass(slots=True)
class Arrays:
    dims: tuple[str, ...]
    # Each coordinate's axis, and its values along that axis.
    coordinates: dict[str, tuple[str, Array]]
    # These have all the axes.
    values: dict[str, Array]
    # The command's table, unless it is just these arrays flattened.
    table: Table | None = None
    # If runs may end early: the time at which each row shows its run. The table has no rows after a run's end.
    shown_times: Array | None = None

    def to_table(self) -> Table:
        if self.table is not None:
            return self.table
        lengths = {dim: len(coordinate) for dim, coordinate in self.coordinates.values()}
        shape = tuple(lengths[dim] for dim in self.dims)
        spread = {
            name: np.broadcast_to(coordinate.reshape([-1 if axis == dim else 1 for axis in self.dims]), shape)
            for name, (dim, coordinate) in self.coordinates.items()
        }
        if self.shown_times is None:
            return {name: array.reshape(-1) for name, array in (spread | self.values).items()}
        times = spread["time"]
        is_kept = np.ones(shape, dtype=bool)
        is_kept[..., 1:] = ~(times[..., :-1] >= self.shown_times[..., 1:])
        spread["time"] = np.fmin(times, self.shown_times)
        return {name: array[is_kept] for name, array in (spread | self.values).items()}


def decode(columns: list[Column]) -> Table:
    """Gives text as strings, and counts as signed integers where they fit, so that differences may be negative."""
    table = {}
    for name, array, texts in columns:
        if texts is not None:
            array = np.array(texts, dtype=object)[array]
        elif array.dtype == np.uint64 and (array.size == 0 or array.max() < 2**63):
            array = array.view(np.int64)
        table[name] = array
    return table


def from_trajectories(trajectories: Trajectories) -> Arrays:
    """Views of the engine's buffer, whose axes are set, run, time and column."""
    set_columns, has_runs, times, names, block = trajectories
    coordinates = {name: ("set", column) for name, column in decode(set_columns).items()}
    if has_runs:
        coordinates["run"] = ("run", np.arange(1, block.shape[1] + 1))
    if times is not None:
        coordinates["time"] = ("time", times)
    has_axis = {"set": bool(set_columns), "run": has_runs, "time": times is not None}
    block = block[tuple(slice(None) if is_kept else 0 for is_kept in has_axis.values())]
    dims = tuple(dim for dim, is_kept in has_axis.items() if is_kept)
    values = {name: block[..., place] for place, name in enumerate(names)}
    return Arrays(dims, coordinates, values, shown_times=block[..., -1] if block.shape[-1] > len(names) else None)


def from_answer(summary: dict[str, Any]) -> Arrays:
    """A formula's solution, with a row for each variable. It has no rows if there is no solution."""
    literals = np.array(summary.get("assignment", []), dtype=np.int64)
    return Arrays(("variable",), {"variable": ("variable", np.abs(literals))}, {"value": literals > 0})


def agent_table(columns: list[Column], has_sets: bool, has_runs: bool) -> Table:
    """The agents of one type. Sets count from 0, like the positions on their axis, and runs from 1."""
    table = decode(columns)
    table["agent.run"] = table["agent.run"].astype(np.int64) + 1
    left_out = ["agent.set"] * (not has_sets) + ["agent.run"] * (not has_runs)
    return {name: column for name, column in table.items() if name not in left_out}


def from_table(table: Table, set_of_row: Array, failed_sets: list[int], summary: dict[str, Any]) -> Arrays:
    """Statistics, or the table of a model that takes steps. Lists of objects and of final configurations stay plain columns."""
    names = list(table)
    if "first-ci" in table and table["parameter"].dtype == object:
        return Arrays(("row",), {}, table, table)
    first_axis = next(place for place, name in enumerate(names) if name in _AXIS_COLUMNS or name.endswith("-mean"))
    set_names, value_names = names[:first_axis], [name for name in names[first_axis:] if name not in _AXIS_COLUMNS]
    if summary["method"] == "explore" or any(table[name].dtype == object for name in value_names):
        return Arrays(("row",), {}, table, table)

    if "time" not in table and "step" not in table:
        # Statistics of measures have one row for each set.
        of_sets = {name: table[name].reshape((-1,) * bool(set_names)) for name in value_names}
        return Arrays(("set",) * bool(set_names), {name: ("set", table[name]) for name in set_names}, of_sets, table)

    # Sets whose statistics are taken together count as one.
    pooled = summary.get("pooled_sets", 1)
    sets, runs = summary["sets"] // pooled, summary["runs"] if "run" in table else 1
    axis = "time" if "time" in table else "step"
    if axis == "time":
        steps = table[axis][: len(set_of_row) // sets]
    else:
        steps = _step_axis(table[axis], np.isin(set_of_row, failed_sets if pooled == 1 else []), summary)
    first_rows = np.searchsorted(set_of_row, np.arange(sets, dtype=set_of_row.dtype))
    coordinates = {name: ("set", table[name][first_rows]) for name in set_names}
    if "run" in table:
        coordinates["run"] = ("run", np.arange(1, runs + 1))
    coordinates[axis] = (axis, steps)
    dims = ("set",) * bool(set_names) + ("run",) * ("run" in table) + (axis,)
    shape = (sets,) * bool(set_names) + (runs,) * ("run" in table) + (len(steps),)
    if len(set_of_row) == sets * runs * len(steps) and (table[axis].reshape(-1, len(steps)) == steps).all():
        return Arrays(dims, coordinates, {name: table[name].reshape(shape) for name in value_names}, table)

    series_of_row = set_of_row.astype(np.int64) * runs + (table["run"] - 1 if "run" in table else 0)
    # Each run's latest row at each step of the axis. Rows come in order, so the latest is the highest.
    rows = np.zeros((sets * runs, len(steps) + 1), dtype=np.int64)
    np.maximum.at(rows, (series_of_row, np.searchsorted(steps, table["step"])), np.arange(len(series_of_row)))
    rows = np.maximum.accumulate(rows[:, :-1], axis=1).reshape(shape)
    values = {name: table[name][rows] for name in value_names}
    if summary["family"] == "agents":
        # An agent model may end between two reported steps, so its last row need not hold its last values.
        values = {name: np.where(table["step"][rows] == steps, array, np.nan) for name, array in values.items()}
    return Arrays(dims, coordinates, values, table)


def _step_axis(step_of_row: Array, row_has_failed: Array, summary: dict[str, Any]) -> Array:
    """The steps at which the values of every run are known.

    A P system reports every `every`-th step and the step at which it halts or stops, and then keeps its counts.
    So the last such step belongs to the axis only if no run is still going by then.
    """
    steps = np.unique(step_of_row if row_has_failed.all() else step_of_row[~row_has_failed])
    is_kept = (steps - summary.get("first_step", 0)) % (summary.get("every") or 1) == 0
    result = summary["result"]
    halted = result.get("halted_runs", sum(result.get("halting_steps", {}).values()))
    runs = summary["runs"] * (summary["sets"] - result.get("failed_count", 0))
    is_kept[-1] |= summary.get("last_row", False)
    is_kept[-1] |= bool(result.get("halted")) or halted + result.get("stopped_runs", 0) >= runs
    kept: Array = steps[is_kept]
    return kept
