"""Listed times, changes during a run and saved states, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from cytoforge import Model, UsageError
from support import DECAY


def dosed(time: np.ndarray, dose: float, given: list[float]) -> np.ndarray:
    """`A` starts at 100 and decays at the rate 0.5."""
    return 100 * np.exp(-time / 2) + sum(dose * np.exp((at - time) / 2) * (time >= at) for at in given)


def test_doses_add_up_at_listed_times(decay: Model, device: str, tmp_path: Path) -> None:
    times = np.array([0, 1 / 3, 1, 2.5, 4])
    for dose, given in [(10.0, [1.0]), (250.0, [0.0, 1 / 3, 2.0])]:
        result = decay.simulate(times=times, at=[(np.array(given), f"A=A+{dose}")], device=device)
        assert_array_equal(result["time"], times)
        assert_allclose(result["A"], dosed(times, dose, given), rtol=1e-5)
    (tmp_path / "times.txt").write_text("1\n3\n")
    model = cytoforge.loads(DECAY, at="0..2/1:A=A+5")
    result = model.simulate(times=tmp_path / "times.txt", device=device)
    assert_allclose(result["A"], dosed(np.array([1.0, 3.0]), 5, [0, 1, 2]), rtol=1e-5)


def test_saved_sets_go_on(decay: Model, device: str, tmp_path: Path) -> None:
    state, doses = tmp_path / "end.state", [10.0, 20.0]
    decay.simulate(times=2, at=[(1, "A=A+dose")], sweep={"dose": doses}, save_state=state, device=device)
    result = decay.simulate(state=state, end=4, steps=2, device=device)
    assert_array_equal(result["dose"], doses)
    assert_allclose(result["A"], [dosed(np.array([2.0, 3.0, 4.0]), dose, [1]) for dose in doses], rtol=1e-5)


def test_wrong_protocols_are_refused(decay: Model) -> None:
    with pytest.raises(UsageError, match="must ascend"):
        decay.simulate(times=[2, 1])
    with pytest.raises(TypeError, match="pairs"):
        decay.simulate(at=(1, "A=0"))  # type: ignore[arg-type]
