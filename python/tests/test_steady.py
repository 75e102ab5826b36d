"""Steady states, against the closed form of the example kinase-switch."""

import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from cytoforge import CytoforgeWarning, Model, UsageError
from support import MODELS, optional


@pytest.fixture(scope="module")
def switch() -> Model:
    return cytoforge.load(MODELS / "kinase-switch.xml")


def signal_at(rp: np.ndarray, feedback: float = 0) -> np.ndarray:
    return rp * (1.1 - rp) / ((0.1 + rp) * (1 - rp)) - feedback * rp


def test_steady_gives_a_number_for_each_set(switch: Model, device: str) -> None:
    one = switch.steady(set={"signal": 1}, device=device)
    assert (list(one), one.dims) == (["R", "Rp", "residual", "stable"], ())
    assert_allclose([one["Rp"], one["stable"]], [0.5, 1])

    curve = switch.steady(sweep={"signal": [0.5, 1, 2]}, device=device)
    assert curve.dims == ("set",)
    assert_allclose(signal_at(curve["Rp"]), curve["signal"], rtol=1e-13)
    with pytest.raises(UsageError, match="`end` cannot go with"):
        switch.steady(end=5)


def test_steady_all_gives_a_row_for_each_state(switch: Model, device: str) -> None:
    with pytest.warns(CytoforgeWarning, match="1 of 3"):
        states = switch.steady(all=True, params={"signal": [0.2, 0.4, 0.4], "K": [0.1, 0.1, -1]}, set={"feedback": 1.2})
    assert (states.dims, list(states.status)) == (("row",), ["ok", "ok", "failed"])
    assert_array_equal(states["stable"], [1, 1, 0, 1, np.nan])
    assert_allclose(signal_at(states["Rp"][:4], 1.2), [0.2, 0.4, 0.4, 0.4], rtol=1e-13)

    optional("matplotlib").use("agg")
    sweep = switch.steady(all=True, sweep={"signal": [0.2, 0.4]}, set={"K": 0.1, "feedback": 1.2}, device=device)
    stable, unstable = sweep.plot("Rp").get_lines()
    assert (np.size(stable.get_xdata()), np.size(unstable.get_xdata())) == (3, 1)


def test_a_run_starts_from_a_steady_state_and_ends_in_one(switch: Model, device: str, tmp_path: Path) -> None:
    switch.generate(tmp_path, preequilibrate=True, steady=True, at="0:signal=1")
    result = cytoforge.load(tmp_path).simulate(times=[0, math.inf], device=device)
    assert_array_equal(result["time"], [0, math.inf])
    assert_allclose(signal_at(result["Rp"]), [0.4, 1], rtol=1e-13)
