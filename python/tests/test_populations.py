"""Drawn parameter sets, quantiles and Sobol indices."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from cytoforge import Model
from support import optional

POPULATION: dict[str, Any] = {"draw": {"k": "lognormal(ln(0.5), 0.3)"}, "sets": 500, "seed": 1, "end": 2, "steps": 4}


def test_statistics_over_drawn_sets_are_those_of_numpy(decay: Model, device: str) -> None:
    every = decay.simulate(**POPULATION, device=device)
    assert_allclose(every["A"], 100 * np.exp(-np.outer(every["k"], every["time"])), rtol=1e-4)
    pooled = decay.simulate(**POPULATION, over_sets=True, quantiles=np.array([2.5, 50]), device=device)
    assert pooled.dims == ("time",)
    assert_allclose([pooled["A-q2.5"], pooled["A-q50"]], np.percentile(every["A"], [2.5, 50], axis=0), rtol=1e-14)
    assert_allclose(pooled["A-sd"], every["A"].std(axis=0, ddof=1), rtol=1e-12)


def test_each_swept_value_pools_its_own_drawn_sets(decay: Model) -> None:
    pooled = decay.simulate(**POPULATION, sweep={"A": [10, 30]}, over_sets=True, quantiles=50, select="B")
    assert pooled.dims == ("set", "time")
    assert_array_equal(pooled["A"], [10, 30])
    assert_allclose(pooled["B-q50"][1], 3 * pooled["B-q50"][0], rtol=1e-4)
    with pytest.raises(cytoforge.UsageError, match="over_sets"):
        decay.simulate(**POPULATION, quantiles=50)


def test_plots_show_bands_and_histograms(decay: Model) -> None:
    pyplot = optional("matplotlib.pyplot")
    pooled = decay.simulate(**POPULATION, over_sets=True, quantiles=[5, 25, 50, 75, 95])
    ax = pooled.plot("B")
    assert_array_equal(ax.lines[0].get_ydata(), pooled["B-q50"])
    for band, (low, high) in zip(ax.collections, [("B-q5", "B-q95"), ("B-q25", "B-q75")], strict=True):
        assert set(band.get_paths()[0].vertices[:, 1]) == {*pooled[low], *pooled[high]}
    assert decay.simulate(method="ssa", runs=10, seed=1, end=20).plot("A").dataLim.y0 == 0
    for over_sets in (False, True):
        measured = decay.simulate(draw="k=uniform(0, 1)", sets=200, measure="left=final(A)", over_sets=over_sets)
        assert measured.plot().patches[0].get_data().values.sum() == 200
    pyplot.close("all")


def test_sobol_indices_are_a_table(decay: Model) -> None:
    draw = {"A": "uniform(0, 2)", "B": "uniform(0, 1)"}
    result = decay.simulate(draw=draw, measure="all=final(A + B)", sobol=True, sets=1024, seed=1)
    assert (result.dims, list(result["parameter"])) == (("row",), ["A", "B"])
    assert_allclose([result["first"], result["total"]], [[0.8, 0.2]] * 2, atol=0.01)
