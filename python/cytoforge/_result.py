"""The result of a simulation."""

from __future__ import annotations

import importlib
import json
from collections.abc import Iterator, KeysView
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _display
from ._diagnostics import usage_error

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from . import _native
    from ._arrays import Arrays


def optional_module(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        error.add_note(f"`pip install 'cytoforge[{extra}]'` installs it")
        raise


class Result:
    """What `Model.simulate` returns: NumPy arrays by name.

    `result[name]` has the axes in `dims`: "set" if there are parameter sets, "run" if `each=True`, and then "time"
    or "step". Several runs without `each` give `result["A-mean"]` and `result["A-sd"]`.
    `quantiles` adds `result["A-q5"]` and so on, and `over_sets` takes the sets that it pools off the axis "set".
    Measures have no axis of time, and their statistics add `result["A-n"]`, the runs in which A is a number.

    The coordinates of those axes are one-dimensional: `result["time"]` or `result["step"]`, `result["run"]`, and
    each swept name and label. `keys()` lists all names, in the order of the command's table.

    A P system without `select`, `explore` and `steady(all=True)` give a plain table with the one axis "row".
    A formula gives its solution, as `result["variable"]` and `result["value"]`.
    """

    def __init__(self, solution: _native.Solution) -> None:
        self._solution = solution

    def __getitem__(self, name: str) -> NDArray[Any]:
        arrays = self._arrays
        if name in arrays.values:
            return arrays.values[name]
        if name in arrays.coordinates:
            return arrays.coordinates[name][1]
        error = KeyError(name)
        if f"{name}-mean" in arrays.values:
            error.add_note(f"several runs give `{name}-mean` and `{name}-sd`; `each=True` keeps every run")
        else:
            error.add_note(f"the result has {', '.join(list(self)[:50])}; `select` chooses its columns")
        raise error

    def keys(self) -> KeysView[str]:
        """The names that `result[name]` takes."""
        return (self._arrays.coordinates | self._arrays.values).keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return name in self.keys()

    @property
    def dims(self) -> tuple[str, ...]:
        """The names of the axes of `result[name]`, such as `("set", "time")`."""
        return self._arrays.dims

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The seed, device, timings and totals, with the keys of the command's summary."""
        summary: dict[str, Any] = json.loads(self._solution["summary"])
        return summary

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """For each parameter set, "ok" or "failed". A failed set has `nan` for all its values.

        `summary["result"]["failed"]` gives the causes. Later versions may add other words.
        """
        import numpy as np

        status = np.full(self.summary["sets"], "ok", dtype="U6")
        status[self._solution["failed_sets"]] = "failed"
        return status

    @property
    def agents(self) -> dict[str, pd.DataFrame]:
        """For each type of agent, a new data frame of those that are alive at the end of each run.

        There is a row for each agent and a column for each variable. `agent.state` is its state. With parameter
        sets, `agent.set` is its position on the axis "set", and with `each=True`, `agent.run` counts from 1.
        A variable whose values have names, such as `type`, is followed by the categorical column `type.name`.

        Raises:
            UsageError: The model has no agents, its runs were reduced to statistics, or `keep_agents` was False.
        """
        from ._arrays import agent_table

        if not self._solution["agents"]:
            help = "agent models keep them, from one run or with `each=True`, unless `keep_agents=False`"
            raise usage_error("this result holds no agents", help)
        pandas = optional_module("pandas", "pandas")
        axes = "set" in self.dims, "run" in self.dims
        frames = {}
        for agent, columns in self._solution["agents"]:
            named = {
                name: pandas.Categorical.from_codes(codes, texts)
                for name, codes, texts in columns
                if name.endswith(".name")
            }
            frames[agent] = pandas.DataFrame(agent_table(columns, *axes) | named)
        return frames

    def to_pandas(self) -> pd.DataFrame:
        """The table that the `cytoforge` command writes, as a new data frame."""
        frame: pd.DataFrame = optional_module("pandas", "pandas").DataFrame(self._arrays.to_table())
        return frame

    def to_xarray(self) -> xr.Dataset:
        """A dataset that shares the result's arrays. Swept values and labels are coordinates along "set"."""
        arrays = self._arrays
        variables = {name: (arrays.dims, array) for name, array in arrays.values.items()}
        attributes = {key: self.summary[key] for key in ("version", "family", "method", "device", "seed", "runs")}
        dataset: xr.Dataset = optional_module("xarray", "xarray").Dataset(variables, arrays.coordinates, attributes)
        return dataset

    def plot(self, *names: str, ax: Axes | None = None) -> Axes:
        """Draws time courses or measures with matplotlib, and returns the axes.

        Each name has a colour, and a line for each set and run, or for an even sample of 200 of them.
        Statistics are drawn as the mean in a band of one standard deviation or, with several `quantiles`, in the band
        between the outermost, about the median if that is among them. Measures are drawn as histograms.
        Steady states are drawn against the one name that is swept, with open circles for the unstable ones.

        Args:
            names: The columns to draw; by default all.
            ax: The axes to draw on; by default those of a new figure.
        """
        optional_module("matplotlib", "plot")
        from . import _plot

        if (swept := _plot.sweep_of_steady_states(self._arrays, self.summary)) is not None:
            return _plot.steady_states(self._arrays, swept, self.summary["measures"][:-2], names, ax)
        if "measures" in self.summary and "row" not in self.dims:
            return _plot.histograms(self._arrays, self.summary, names, ax)
        has_statistics = (self.summary["runs"] > 1 or "pooled_sets" in self.summary) and "run" not in self.dims
        return _plot.courses(self._arrays, has_statistics, names, self.summary["result"].get("colours", {}), ax)

    def __repr__(self) -> str:
        return _display.as_text(*self._description())

    def _repr_html_(self) -> str:
        heading, notes, rows = self._description()
        return _display.as_html(heading, notes, ["name", "axes", "values"], rows)

    def __reduce__(self) -> tuple[type[Result], tuple[_native.Solution]]:
        return Result, (self._solution,)

    @cached_property
    def _arrays(self) -> Arrays:
        from . import _arrays

        solution = self._solution
        if "trajectories" in solution:
            return _arrays.from_trajectories(solution["trajectories"])
        if "table" not in solution:
            return _arrays.from_answer(self.summary)
        columns, set_of_row = solution["table"]
        table = _arrays.decode(columns)
        if "stable" in table and self.summary.get("measures", [])[-2:] == ["residual", "stable"]:
            return _arrays.Arrays(("row",), {}, table, table)
        return _arrays.from_table(table, set_of_row, solution["failed_sets"], self.summary)

    def _description(self) -> tuple[str, list[str], list[list[str]]]:
        summary, arrays = self.summary, self._arrays
        seconds = summary["seconds"]["simulate"]
        heading = f"cytoforge.Result: {summary['method']} on the {summary['device'].upper()} in {seconds:.3g} s"
        facts = {"sets": summary["sets"]} if summary["sets"] > 1 else {}
        facts |= {"runs": summary["runs"]} if summary["runs"] > 1 else {}
        facts |= {"failed sets": len(failed)} if (failed := self._solution["failed_sets"]) else {}
        facts |= {key: summary["result"][key] for key in _SHOWN_TOTALS if key in summary["result"]}
        facts["seed"] = summary["seed"]
        rows = [[name, _axes((dim,), array), _ends(array)] for name, (dim, array) in arrays.coordinates.items()]
        rows += [[name, _axes(arrays.dims, array), _ends(array)] for name, array in arrays.values.items()]
        return heading, [", ".join(f"{key}: {value}" for key, value in facts.items())], rows


# The keys of the summary's `result` that `repr` shows.
_SHOWN_TOTALS = ("satisfiable", "solutions", "halted", "computations", "complete", "population")


def _axes(dims: tuple[str, ...], array: NDArray[Any]) -> str:
    return "(" + ", ".join(f"{dim}: {length}" for dim, length in zip(dims, array.shape, strict=True)) + ")"


def _ends(array: NDArray[Any]) -> str:
    """The first and last few values."""
    cells = [*array.flat] if array.size <= 5 else [*array.flat[:3], "...", array.flat[-1]]
    return " ".join(f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells)
