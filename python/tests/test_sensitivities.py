"""Forward sensitivities, against the closed form of a decay."""

from pathlib import Path

import numpy as np
import pytest

import cytoforge
from support import DECAY


def test_sensitivities_have_the_axes_of_the_values(decay: cytoforge.Model, device: str) -> None:
    rates = np.array([[0.5], [2.0]])
    result = decay.sensitivity(["k", "A"], end=2, steps=4, select="A", params={"k": rates[:, 0]}, device=device)
    assert list(result)[-3:] == ["A", "d(A)/d(k)", "d(A)/d(A)"]
    left = np.exp(-rates * result["time"])
    np.testing.assert_allclose(result["d(A)/d(A)"], left, rtol=1e-5)
    np.testing.assert_allclose(result["d(A)/d(k)"], -result["time"] * decay.values["A"] * left, rtol=1e-5)


def test_the_names_come_from_the_call_or_the_model(decay: cytoforge.Model, tmp_path: Path) -> None:
    decay.generate(tmp_path, to="k")
    for model in (cytoforge.load(tmp_path), cytoforge.loads(DECAY, to="k")):
        assert model.sensitivity(select="A", device="cpu")["d(A)/d(k)"][1] < 0
    assert "d_rate[at::A]" in decay.source("sensitivities.cuh", to="k")
    with pytest.raises(cytoforge.UsageError, match="needs `to`"):
        decay.sensitivity()
    with pytest.raises(cytoforge.UsageError, match="`to` is empty"):
        decay.sensitivity([])
