"""The result of a fit."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, KeysView
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from . import _display
from ._diagnostics import usage_error
from ._listener import Fields, Listener
from ._options import as_options
from ._result import optional_module

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

    from . import _native
    from ._arrays import Table
    from ._data import Data


def run_fit(model: _native.Model, data: Data | None, keywords: dict[str, Any], known: Collection[Fields]) -> Fit:
    listener = Listener(known, keywords.get("progress"))
    options = as_options({name: value for name, value in keywords.items() if name != "progress"})
    try:
        return Fit(model.fit(listener, options, data))
    finally:
        listener.close()


class Fit:
    """What `Problem.fit` and `Model.fit` return.

    `fit[name]` is a new data frame of the table that the command writes as `name.tsv`, and `keys()` lists those that
    this fit has. All values in them are plain, not scaled.

    - "parameters": PEtab's parameter table, with the best values as `nominalValue`.
    - "simulation" and "residuals": the best fit at each measurement.
    - "starts": the outcome of each start, the best first.
    - "profiles" and "intervals", with `profile`.
    - "samples" and their summary "posterior", with `sample` or for a stochastic model.
    """

    def __init__(self, found: _native.Fit) -> None:
        self._found = found

    @property
    def values(self) -> dict[str, float]:
        """A new dict of the best value of each estimated parameter. For a stochastic model it is the posterior median."""
        table = self._table("parameters")
        rows = zip(table["parameterId"], table["nominalValue"], table["estimate"], strict=True)
        return {name: float(value) for name, value, estimate in rows if str(estimate).lower() in ("1", "1.0", "true")}

    @property
    def objective(self) -> float:
        """The least objective that was found. A stochastic model has no likelihood, and gives `nan`."""
        objective = self.summary["result"].get("objective", "nan")
        return float("inf" if objective is None else objective)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The seed, device and timings, and under "result" such totals as `nllh`, `chi2`, `converged` and `failed`."""
        summary: dict[str, Any] = json.loads(self._found["summary"])
        return summary

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            error = KeyError(name)
            error.add_note(f"the fit has the tables {', '.join(self)}; `values` has the best parameters")
            raise error
        pandas = optional_module("pandas", "pandas")
        frame: pd.DataFrame = pandas.DataFrame(self._table(name))
        # The bounds of a fixed parameter may be blank.
        for column in {"lowerBound", "upperBound"}.intersection(frame.columns if name == "parameters" else ()):
            frame[column] = pandas.to_numeric(frame[column], errors="coerce")
        return frame

    def keys(self) -> KeysView[str]:
        """The names that `fit[name]` takes."""
        return self._found["tables"].keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return name in self.keys()

    def to_xarray(self) -> xr.Dataset:
        """The posterior sample, with the axes "chain" and "draw" for each parameter, as ArviZ's functions take it.

        The weighted sample of a stochastic model is resampled into one chain of equal weights.

        Raises:
            UsageError: The fit has no sample.
        """
        import numpy as np

        table = self._needed("samples", "`sample=1000` draws one")
        names = list(self.values)
        columns = list(table.values())[-len(names) :]
        if "abc" in self.summary["result"]:
            reached = np.cumsum(table["weight"])
            rows = np.searchsorted(reached / reached[-1], (np.arange(len(reached)) + 0.5) / len(reached))[None]
        else:
            rows = np.arange(len(columns[0])).reshape(len(np.unique(table["chain"])), -1)
        variables = {name: (("chain", "draw"), column[rows]) for name, column in zip(names, columns, strict=True)}
        axes = {"chain": np.arange(rows.shape[0]), "draw": np.arange(rows.shape[1])}
        attributes = {"inference_library": "cytoforge", "inference_library_version": self.summary["version"]}
        dataset: xr.Dataset = optional_module("xarray", "xarray").Dataset(variables, axes, attributes)
        return dataset

    def to_arviz(self) -> Any:
        """`to_xarray()` as the group "posterior" of ArviZ's container: an `InferenceData`, or from ArviZ 1 a `DataTree`."""
        import arviz

        if arviz.__version__.startswith("0."):
            return arviz.InferenceData(posterior=self.to_xarray())
        return optional_module("xarray", "xarray").DataTree.from_dict({"posterior": self.to_xarray()})

    def plot(self, kind: Literal["data", "starts", "profiles", "samples"] = "data", *names: str) -> Figure:
        """Draws a new figure with matplotlib, and returns it.

        Args:
            kind: "data" has a panel for each observable, with the measurements and the fit in a colour for each
                experiment. "starts" is the waterfall of the starts' objectives. "profiles" and "samples" have a
                panel for each parameter.
            names: The observables or parameters to draw; by default all.
        """
        optional_module("matplotlib", "plot")
        from . import _fit_plot

        if kind == "data":
            courses = next((self._table(name) for name in ("predictive", "curves") if name in self), None)
            return _fit_plot.data(self._table("residuals"), courses, names)
        if kind == "starts":
            return _fit_plot.waterfall(self._needed("starts", "only a search has them"))
        if kind == "profiles":
            table = self._needed("profiles", "`profile=True` computes them")
            return _fit_plot.profiles(table, self.objective, self.summary["result"]["profile"]["threshold"], names)
        if kind == "samples":
            table = self._needed("samples", "`sample=1000` draws one")
            weights = table["weight"] if "abc" in self.summary["result"] else None
            columns = dict(zip(self.values, list(table.values())[-len(self.values) :], strict=True))
            return _fit_plot.samples(columns, weights, names)
        raise usage_error(f"`{kind}` is not a kind of plot", 'there are "data", "starts", "profiles" and "samples"')

    def __repr__(self) -> str:
        return _display.as_text(self._heading(), self._found["answer"].splitlines(), [])

    def _repr_html_(self) -> str:
        return _display.as_preformatted(self._heading(), self._found["answer"])

    def __reduce__(self) -> tuple[type[Fit], tuple[_native.Fit]]:
        return Fit, (self._found,)

    def _heading(self) -> str:
        return f"cytoforge.Fit on the {self.summary['device'].upper()}, with the tables {', '.join(self)}"

    def _table(self, name: str) -> Table:
        from ._arrays import decode

        return decode(self._found["tables"][name])

    def _needed(self, name: str, help: str) -> Table:
        if name not in self or not len(self._found["tables"][name][0][1]):
            raise usage_error(f"this fit has no {name}", help)
        return self._table(name)
