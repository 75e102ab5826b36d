"""Reaction networks, against closed forms."""

import gc
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from cytoforge import CytoforgeWarning, Model, UsageError
from support import BLOW_UP, DECAY, MODELS, command, optional


def exact(k: object, time: np.ndarray, start: object = 100) -> np.ndarray:
    return np.asarray(start)[..., None] * np.exp(-np.asarray(k)[..., None] * time)


def test_one_solve(decay: Model, device: str) -> None:
    result = decay.simulate(end=4, steps=8, device=device)
    assert (list(result), result.dims) == (["time", "A", "B"], ("time",))
    assert_array_equal(result["time"], np.arange(9) / 2)
    assert_allclose(result["A"], exact(0.5, result["time"]), rtol=1e-5)
    assert_allclose(result["A"] + result["B"], 100)
    assert (result.summary["method"], result.summary["device"]) == ("ode", device)
    assert list(result.status) == ["ok"]


def test_a_bionetgen_network_reports_its_groups() -> None:
    blocks = {"parameters": "k 1", "species": "A() 50", "reactions": "1 0 k", "groups": "Sites 2*1"}
    model = cytoforge.loads("".join(f"begin {name}\n 1 {line}\nend {name}\n" for name, line in blocks.items()))
    result = model.simulate(end=4, steps=8, set={"k": 0.5})
    assert list(result) == ["time", "Sites"]
    assert_allclose(result["Sites"], exact(0.5, result["time"]), rtol=1e-5)


def test_a_model_in_antimony_runs_and_gives_its_sbml() -> None:
    model = cytoforge.loads("loss: A => ; k*A\nA = 100; k = 2", set={"k": 0.5})
    again = cytoforge.loads(model.to_sbml(set={"A": 30}))
    for one, start in [(model, 100), (again, 30)]:
        result = one.simulate(end=4, steps=8, select="A")
        assert_allclose(result["A"], exact(0.5, result["time"], start), rtol=1e-5)


def test_the_model_lists_its_values(decay: Model) -> None:
    assert (decay.family, decay.title) == ("reactions", "Decay")
    assert decay.values.items() >= {"cell": 1, "A": 100, "B": 0, "k": 0.5}.items()
    assert decay.units == {"A": "item", "B": "item", "k": "Hz", "decay": "item/s"}

    local = '<listOfLocalParameters><localParameter id="k" value="3" units="hertz"/></listOfLocalParameters>'
    text = DECAY.replace('size="1"', 'size="4" units="litre"').replace("</kineticLaw>", f"{local}</kineticLaw>")
    model = cytoforge.loads(text, set={"[A]": 2})
    listed = {name: (model.values[name], model.units[name]) for name in ("A", "[A]", "decay.k", "decay")}
    assert listed == {"A": (8, "item"), "[A]": (2, "item/L"), "decay.k": (3, "Hz"), "decay": (24, "item/s")}


def test_calls_leave_no_state(decay: Model) -> None:
    before = decay.simulate(end=2)
    changed = decay.simulate(end=2, set={"k": np.float32(0.25), "A": np.int64(7)}, select=["A"], rtol=1e-9)
    decay.values["k"] = 3
    assert_allclose(changed["A"], exact(0.25, changed["time"], 7), rtol=1e-8)
    assert_array_equal(decay.simulate(end=2)["A"], before["A"])
    assert decay.values["k"] == 0.5


def test_options_of_load_hold_until_a_call_overrides_them() -> None:
    given = {"k": 2.0, "A": 10.0}
    model = cytoforge.loads(DECAY, set=given)
    given["k"] = 9
    time = np.linspace(0, 1, 101)
    assert model.values["k"] == 2
    assert_allclose(model.simulate(end=1)["A"], exact(2, time, 10), rtol=1e-5)
    assert_allclose(model.simulate(end=1, set={"k": 1})["A"], exact(1, time, 10), rtol=1e-5)
    assert_allclose(model.simulate(end=1, params={"k": [3]})["A"], exact([3], time, 10), rtol=1e-4)


def test_a_new_value_reuses_the_program(decay: Model) -> None:
    decay.simulate(set={"k": 0.1})
    for k in np.random.default_rng().uniform(0.1, 1, 3):
        result = decay.simulate(set={"k": k}, end=1 + k)
        assert_allclose(result["A"], exact(k, result["time"]), rtol=1e-5)
        assert result.summary["seconds"]["generate"] == 0


def test_arrays_borrow_one_buffer_that_outlives_the_result(decay: Model) -> None:
    result = decay.simulate(params={"k": [0.1, 0.2]})
    a, b, time = result["A"], result["B"], result["time"]
    assert not a.flags.owndata
    assert np.may_share_memory(a, b)
    del result
    gc.collect()
    decay.simulate(params={"k": [5.0, 6.0]})
    assert_allclose(a, exact([0.1, 0.2], time), rtol=1e-5)


def test_parameter_sets_from_arrays(decay: Model, device: str) -> None:
    k = np.linspace(0.1, 1, 6000)[::-2]
    result = decay.simulate(end=3, steps=6, params={"k": k, "A": 40}, select="A", device=device)
    assert (list(result), result.dims) == (["k", "A-set", "time", "A"], ("set", "time"))
    assert_array_equal(result["k"], k)
    assert_allclose(result["A"], exact(k, result["time"], 40), rtol=1e-5)


def test_one_set_keeps_its_axis(decay: Model) -> None:
    assert decay.simulate(params={"k": [0.3]})["A"].shape == (1, 101)


def test_text_and_a_named_index_label_the_sets(decay: Model) -> None:
    pd = optional("pandas")
    frame = pd.DataFrame({"k": [0.1, 0.2], "strain": ["wild", "mutant"]}, index=["first", "second"])
    result = decay.simulate(params=frame)
    assert (list(result["label"]), list(result["strain"])) == (["first", "second"], ["wild", "mutant"])
    assert_allclose(result["A"], exact([0.1, 0.2], result["time"]), rtol=1e-5)
    assert list(decay.simulate(params=frame.set_index("k"))) == ["strain", "k", "time", "A", "B"]
    assert list(decay.simulate(params=frame.reset_index(drop=True).iloc[1:])) == ["strain", "k", "time", "A", "B"]
    assert list(decay.simulate(params={"id": [7, 8], "k": [0.1, 0.2]})["id"]) == ["7", "8"]


def test_a_grid_changes_its_first_name_slowest(decay: Model, tmp_path: Path) -> None:
    grid = decay.simulate(sweep={"k": [0.1, 0.7], "A": np.array([10, 20, 30])})
    assert_array_equal(grid["k"], [0.1] * 3 + [0.7] * 3)
    assert_allclose(grid["A"], exact(grid["k"], grid["time"], [10, 20, 30] * 2), rtol=1e-4)
    assert_array_equal(decay.simulate(sweep=["k=0.1:0.7:2", "A=10:30:3"])["A"], grid["A"])
    (tmp_path / "sets.csv").write_text("name,k\nslow,0.1\nfast,0.7\n")
    for params in (tmp_path / "sets.csv", {"name": ["slow", "fast"], "k": [0.1, 0.7]}):
        both = decay.simulate(params=params, sweep={"A": [10, 20, 30]})
        assert_array_equal(both["A"], grid["A"])
        assert list(both["name"]) == ["slow"] * 3 + ["fast"] * 3


def test_statistics_are_those_of_the_binomial_and_of_each_run(decay: Model, device: str) -> None:
    options = {"method": "ssa", "end": 2, "steps": 2, "runs": 4000, "seed": 1, "device": device}
    statistics = decay.simulate(**options, params={"k": [0.5, 1]})
    each = decay.simulate(**options, params={"k": [0.5, 1]}, each=True)
    alive = exact([0.5, 1], statistics["time"], 1)
    deviation = np.sqrt(100 * alive * (1 - alive))
    assert (abs(statistics["A-mean"] - 100 * alive) <= 4 * deviation / np.sqrt(4000)).all()
    assert_allclose(statistics["A-sd"], deviation, rtol=0.05)
    assert (each.dims, each["A"].shape, each["run"][-1]) == (("set", "run", "time"), (2, 4000, 3), 4000)
    assert_allclose(each["A"].mean(axis=1), statistics["A-mean"])
    assert_allclose(each["A"].std(axis=1, ddof=1), statistics["A-sd"])
    with pytest.raises(KeyError, match="A-mean"):
        statistics["A"]


def test_rate_rules_are_integrated_between_firings(device: str) -> None:
    model = cytoforge.load(MODELS / "antibiotic.xml")
    result = model.simulate(method="ssa", end=12, steps=3, runs=5, each=True, seed=1, rtol=1e-10, device=device)
    assert_allclose(result["drug"], np.tile(8 * np.exp(-0.2 * result["time"]), (5, 1)), rtol=1e-8)
    assert_array_equal(result["growing"], np.round(result["growing"]))
    assert result["growing"][:, 1].std() > 0


def test_a_drawn_seed_repeats_the_run(decay: Model) -> None:
    first, second = (decay.simulate(method="ssa") for _ in range(2))
    assert first.summary["seed"] != second.summary["seed"]
    assert_array_equal(decay.simulate(method="ssa", seed=first.summary["seed"])["A"], first["A"])


def test_failed_sets_are_nan_with_a_warning_and_a_status(device: str) -> None:
    model = cytoforge.loads(BLOW_UP)
    with pytest.warns(CytoforgeWarning, match="1 of 3") as caught:
        result = model.simulate(end=2, steps=4, params={"k": [0.1, 1, 0.2]}, device=device)
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert list(result.status) == ["ok", "failed", "ok"]
    assert np.isnan(result["A"][1]).all()
    assert_allclose(result["A"][::2], 1 / (1 - np.outer([0.1, 0.2], result["time"])), rtol=1e-5)
    assert result.summary["result"]["failed"][0]["set"] == 2
    with pytest.warns(CytoforgeWarning):
        assert list(model.simulate(end=2, params={"k": [1]}, device=device).status) == ["failed"]
    with pytest.raises(cytoforge.CytoforgeError) as raised:
        model.simulate(end=2, set={"k": 1}, device=device)
    assert not isinstance(raised.value, UsageError)


def test_source_is_what_the_command_generates(tmp_path: Path) -> None:
    model = cytoforge.load(MODELS / "enzyme.xml")
    written = command("generate", MODELS / "enzyme.xml", "--method", "ssa", "--set", "k_cat=2", "-o", tmp_path)
    assert written.returncode == 0, written.stderr
    assert model.source(method="ssa", set={"k_cat": 2}) == (tmp_path / "model.cu").read_text()
    assert "Philox" in model.source("common/random.cuh", method="ssa")
    with pytest.raises(UsageError, match="model.cu"):
        model.source("main.cu")


def test_a_program_folder_runs_with_its_edits(decay: Model, tmp_path: Path) -> None:
    decay.generate(tmp_path, method="rk45", vary=["A"], set={"k": 0.375})
    main = tmp_path / "model.cu"
    assert "0.375" in main.read_text()
    main.write_text(main.read_text().replace("0.375", "0.125"))
    program = cytoforge.load(tmp_path)
    result = program.simulate(set={"A": 8})
    assert program.family == "reactions"
    assert program.source() == main.read_text()
    assert_allclose(result["A"], exact(0.125, result["time"], 8), rtol=1e-5)
    with pytest.raises(cytoforge.CytoforgeError, match="force=True"):
        decay.generate(tmp_path)
    shutil.rmtree(tmp_path / "source")
    assert_array_equal(cytoforge.load(tmp_path).simulate(set={"A": 8})["A"], result["A"])
    decay.generate(tmp_path, force=True)
    assert "0.125" not in main.read_text()
