"""Formula columns, measures and early ends, against the closed form of a decay."""

from pathlib import Path

import numpy as np
import pytest

import cytoforge

RATES = np.array([0.1, 1.0, 4.0])


def test_measures_have_no_axis_of_time(decay: cytoforge.Model, device: str) -> None:
    start = decay.values["A"]
    measure = {"area": "auc(A)", "half": f"first(A <= {start / 2})"}
    result = decay.simulate(end=2, measure=measure, params={"k": RATES}, device=device)
    assert result.dims == ("set",)
    assert list(result.to_pandas()) == ["k", "area", "half"]
    np.testing.assert_allclose(result["area"], start * (1 - np.exp(-2 * RATES)) / RATES, rtol=1e-5)
    np.testing.assert_allclose(result["half"], [np.nan, np.log(2), np.log(2) / 4], rtol=1e-5)

    runs = decay.simulate(end=2, measure=measure, params={"k": RATES}, runs=2, device=device)
    assert runs["half-n"].tolist() == [0, 2, 2]
    one = decay.simulate(end=2, measure=measure, set={"k": 1.0}, device=device)
    assert one["half"].shape == ()
    assert one["half"] == result["half"][1]


def test_arrays_keep_the_values_with_which_a_run_has_ended(decay: cytoforge.Model, tmp_path: Path) -> None:
    start = decay.values["A"]
    decay.generate(tmp_path, vary="k", select={"left": f"A / {start}"}, stop_when="left <= 0.5")
    result = cytoforge.load(tmp_path).simulate(end=1, steps=2, params={"k": RATES}, device="cpu")
    np.testing.assert_allclose(result["left"], np.maximum(np.exp(-np.outer(RATES, [0, 0.5, 1])), 0.5), rtol=1e-5)
    table = result.to_pandas()
    assert list(table) == ["k", "time", "left"]
    np.testing.assert_allclose(table["time"], [0, 0.5, 1, 0, 0.5, np.log(2), 0, np.log(2) / 4], rtol=1e-5)


def test_a_wrong_formula_is_a_usage_error(decay: cytoforge.Model) -> None:
    with pytest.raises(cytoforge.UsageError, match="did you mean `A`"):
        decay.simulate(measure="peak=max(a)")
