"""Agents and P systems, against brute force and what their rules imply."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from support import COUNTDOWN, MODELS, command, optional


@pytest.fixture(scope="module")
def life(tmp_path_factory: pytest.TempPathFactory) -> cytoforge.Model:
    folder = tmp_path_factory.mktemp("life")
    return cytoforge.load(folder / command("example", "life", "width=8", cwd=folder).stdout.strip())


def grid(cells: object) -> np.ndarray:
    return cells["alive"].to_numpy().reshape(8, 8)


def test_final_agents_follow_the_game_of_life(life: cytoforge.Model, device: str) -> None:
    optional("pandas")
    alive = grid(life.simulate(steps=0, seed=3, device=device).agents["cell"])
    result = life.simulate(steps=4, seed=3, select=["sum(cell.alive)"], device=device)
    totals = [alive.sum()]
    for _ in range(4):
        around = sum(np.roll(alive, shift, (0, 1)) for shift in itertools.product((-1, 0, 1), repeat=2)) - alive
        alive = ((around == 3) | ((around == 2) & (alive == 1))).astype(int)
        totals.append(alive.sum())
    assert totals[-1] > 0
    assert_array_equal(grid(result.agents["cell"]), alive)
    assert_array_equal(result["sum(cell.alive)"], totals)
    assert (life.family, result.dims) == ("agents", ("step",))


def test_final_agents_of_several_runs_are_told_apart(life: cytoforge.Model) -> None:
    optional("pandas")
    result = life.simulate(steps=2, runs=3, each=True, seed=1, select="sum(cell.alive)")
    cells = result.agents["cell"]
    assert len(cells) == 3 * 64
    assert_array_equal(cells.groupby("agent.run")["alive"].sum(), result["sum(cell.alive)"][:, -1])
    swept = life.simulate(steps=0, streams="common", sweep={"DENSITY": [0, 1]}).agents["cell"]
    assert list(swept) == ["agent.set", "agent.state", "alive"]
    assert swept.groupby("agent.set")["alive"].sum().to_dict() == {0: 0, 1: 64}
    for options in ({"runs": 2}, {"keep_agents": False}):
        with pytest.raises(cytoforge.UsageError, match="each=True"):
            _ = life.simulate(steps=1, **options).agents


def test_an_agent_model_has_nan_after_it_has_ended(tmp_path: Path) -> None:
    command("example", "life", "width=8", cwd=tmp_path)
    path = tmp_path / "life/XMLModelFile.xml"
    step = "<gpu:stepFunctions><gpu:stepFunction><gpu:name>judge</gpu:name></gpu:stepFunction></gpu:stepFunctions>"
    path.write_text(path.read_text().replace("</gpu:initFunctions>", f"</gpu:initFunctions>{step}"))
    with path.with_name("functions.c").open("a") as code:
        code.write("__FLAME_GPU_STEP_FUNC__ void judge() { if (getIterationNumber() == 3 && *get_DENSITY() == 0) ")
        code.write("set_exit_early(); }")
    result = cytoforge.load(path).simulate(steps=6, every=2, sweep={"DENSITY": [0, 1]}, streams="common")
    assert_array_equal(result["step"], [0, 2, 4, 6])
    assert_array_equal(result["cell"], [[64, 64, np.nan, np.nan], [64] * 4])
    ended = cytoforge.load(path).simulate(steps=6, every=2, set={"DENSITY": 0}, last_row=True)
    assert_array_equal(ended["step"], [0, 2, 3])


def test_strict_refuses_an_agent_model_that_otherwise_gets_a_warning(tmp_path: Path) -> None:
    command("example", "circles", "agents=64", cwd=tmp_path)
    path = tmp_path / "circles/XMLModelFile.xml"
    cytoforge.load(path, strict=True)
    layer = "<layer><gpu:layerFunction><name>gone</name></gpu:layerFunction></layer>"
    path.write_text(path.read_text().replace("</layers>", f"{layer}</layers>"))
    with pytest.raises(cytoforge.CytoforgeError, match="no function `gone`"):
        cytoforge.load(path, strict=True)
    with pytest.warns(cytoforge.CytoforgeWarning, match="no function `gone`"):
        model = cytoforge.load(path)
    with pytest.raises(cytoforge.CytoforgeError, match="no function `gone`"):
        model.simulate(steps=1, strict=True)
    assert_array_equal(model.simulate(steps=1)["circle"], [64, 64])


def test_a_snapshot_goes_on_numbering_its_steps(life: cytoforge.Model, tmp_path: Path) -> None:
    whole = life.simulate(steps=9, seed=1, select="sum(cell.alive)", snapshots=tmp_path)
    rest = life.simulate(
        state=tmp_path / "4.xml", continue_steps=True, steps=5, every=2, last_row=True, select="sum(cell.alive)"
    )
    assert_array_equal(rest["step"], [4, 6, 8, 9])
    assert_array_equal(rest["sum(cell.alive)"], whole["sum(cell.alive)"][[4, 6, 8, 9]])


def test_names_of_values_are_categories_and_colour_the_plot(life: cytoforge.Model) -> None:
    pytest.importorskip("pandas")
    pytest.importorskip("matplotlib")
    select = {"all": "cell", "living": "sum(cell.alive)"}
    result = life.simulate(steps=1, seed=1, select=select, value_names={"cell.alive": ["dead, gone", "living", "rare"]})
    cells = result.agents["cell"]
    assert list(cells) == ["agent.state", "alive", "alive.name"]
    assert list(cells["alive.name"].cat.categories) == ["dead, gone", "living", "rare"]
    assert_array_equal(cells["alive.name"] == "living", cells["alive"] == 1)
    assert result.plot().get_lines()[1].get_color() == result.summary["result"]["colours"]["living"] == "#d55e00"
    cells = life.simulate(steps=1, seed=1, value_names={"alive": {1: "living"}}).agents["cell"]
    assert_array_equal(cells["alive.name"] == "0", cells["alive"] == 0)
    with pytest.raises(TypeError, match="list of names"):
        life.simulate(value_names={"alive": "living"})


def test_each_family_lists_its_values(life: cytoforge.Model) -> None:
    assert life.values == {"DENSITY": np.float32(0.35)}
    assert cytoforge.loads(COUNTDOWN).values == {"n": 3}
    assert cytoforge.loads(COUNTDOWN, set={"n": 5}).values == {"n": 5}
    assert cytoforge.load(MODELS / "snp-generator.json", set={"n2": 4}).values == {"n1": 2, "n2": 4, "n3": 1}
    assert cytoforge.loads("p cnf 1 1\n1 0\n").values == life.units == {}


def test_a_pdp_system_gives_binomial_counts(device: str) -> None:
    model = cytoforge.loads("""<pdp name="Deaths" steps="3"><parameter name="p" value="0.5"/>
        <environment label="e"/><membrane label="1"/><initial membrane="1" objects="a*1000000"/>
        <block membrane="1" charge="0" becomes="0" inside="a">
            <rule inside="a" probability="p"/><rule inside="b" probability="1 - p"/>
        </block></pdp>""")
    result = model.simulate(select=["a", "b"], sweep={"p": [0.5, 0.9]}, runs=2, each=True, seed=1, device=device)
    assert (model.family, model.values["p"], result.dims) == ("pdp", 0.5, ("set", "run", "step"))
    assert result["a"].dtype == np.int64
    assert_array_equal(result["a"] + result["b"], 1000000)
    assert_allclose(result["a"][:, 1], 1e6 * result["p"][:, None] ** result["step"], atol=2500)


def test_a_run_that_has_halted_keeps_its_counts() -> None:
    model = cytoforge.loads(COUNTDOWN)
    result = model.simulate(sweep={"n": [3, 7]}, every=2, select="done")
    assert_array_equal(result["step"], [0, 2, 4, 6, 7])
    assert_array_equal(result["done"], [[0, 0, 5, 5, 5], [0, 0, 0, 0, 5]])
    # One set is still going at step 3, and reports nothing there.
    cut = model.simulate(sweep={"n": [3, 7]}, every=2, steps=3, select="done")
    assert_array_equal(cut["step"], [0, 2])
    assert_array_equal(cut["done"], [[0, 0], [0, 0]])


def test_a_pdp_system_is_measured_culled_stopped_and_continued(tmp_path: Path) -> None:
    model = cytoforge.loads("""<pdp><environment label="e"/><membrane label="1"/><initial membrane="1" objects="a*3"/>
        <block membrane="1" inside="a"><rule inside="a*2" probability="1"/></block></pdp>""")
    culls = {"at": [([2], "a=a-cull")], "sweep": {"cull": [0, 11]}, "streams": "common"}
    measured = model.simulate(steps=5, measure={"peak": "max(a)", "many": "first(a > 20)"}, **culls)
    assert_array_equal([measured["peak"], measured["many"]], [[96, 8], [3, np.nan]])
    listed = model.simulate(times=[1, 4], select={"half": "a / 2"}, **culls)
    assert_array_equal([listed["step"], *listed["half"]], [[1, 4], [3, 24], [3, 2]])
    # The sets stop at steps 3 and 7, and keep their counts from then on.
    stopped = model.simulate(every=2, select="a", stop_when="a > 20", **culls)
    assert_array_equal([stopped["step"], *stopped["a"]], [[0, 2, 4, 6, 7], [3, 12, 24, 24, 24], [3, 1, 4, 16, 32]])
    model.simulate(steps=3, save_state=tmp_path / "three", **culls)
    continued = model.simulate(state=tmp_path / "three", steps=4, every=2, select="a")
    assert_array_equal([continued["step"], *continued["a"]], [[3, 5, 7], [24, 96, 384], [2, 8, 32]])


def test_the_counts_of_a_failed_set_are_nan() -> None:
    model = cytoforge.loads("@model<membrane_division> n = 1; def main() { @mu = []'1; @ms(1) = a; [a --> a*n]'1; }")
    with pytest.warns(cytoforge.CytoforgeWarning, match="64 bits"):
        result = model.simulate(sweep={"n": [2, 10**9]}, steps=3, select="a")
    assert_array_equal(result["a"], [[1, 2, 4, 8], [np.nan] * 4])
    assert list(result.status) == ["ok", "failed"]


def test_runs_that_halt_at_different_steps_agree_with_the_statistics(device: str) -> None:
    model = cytoforge.load(MODELS / "snp-generator.json")
    options = {"runs": 200, "seed": 1, "steps": 30, "every": 3, "select": "out", "device": device}
    each, statistics = model.simulate(**options, each=True), model.simulate(**options)
    assert len(each.summary["result"]["halting_steps"]) > 3
    assert_array_equal(each["step"], statistics["step"])
    assert_allclose(each["out"].mean(axis=0), statistics["out-mean"])


def test_a_table_of_objects_has_a_row_for_each_object() -> None:
    result = cytoforge.loads(COUNTDOWN).simulate()
    assert (list(result), result.dims) == (["step", "environment", "membrane", "object", "count"], ("row",))
    assert list(result["object"]) == ["a{3}", "a{2}", "a{1}", "done"]
    assert list(result["count"]) == [5] * 4


def test_a_trace_goes_to_standard_error(capsys: pytest.CaptureFixture[str]) -> None:
    model = cytoforge.loads(COUNTDOWN)
    model.simulate()
    assert capsys.readouterr() == ("", "")
    model.simulate(trace=True)
    printed = capsys.readouterr().err
    assert printed.index("configuration 0") < printed.index("configuration 3") < printed.index("[done*5]")


def test_explore_counts_the_subsets_with_the_sum(tmp_path: Path, device: str) -> None:
    numbers, target = [8, 1, 7, 9, 20], 16
    command("example", "snp-subset-sum", f"values={','.join(map(str, numbers))}", f"target={target}", cwd=tmp_path)
    result = cytoforge.load(tmp_path / "snp-subset-sum.txt").simulate(method="explore", select="59", device=device)
    sums = [sum(itertools.compress(numbers, mask)) for mask in itertools.product((0, 1), repeat=5)]
    assert result.dims == ("row",)
    assert result["computations"].sum() == len(sums)
    assert result["computations"][result["59"] > 0].sum() == sums.count(target)


def test_a_formula_gives_a_solution_and_the_count(device: str) -> None:
    draw = random.Random(1)
    clauses = [[v * draw.choice((-1, 1)) for v in draw.sample(range(1, 9), 3)] for _ in range(20)]

    def holds(values: object) -> bool:
        return all(any(values[abs(literal) - 1] == (literal > 0) for literal in clause) for clause in clauses)

    text = "p cnf 8 20\n" + "".join(" ".join(map(str, clause)) + " 0\n" for clause in clauses)
    result = cytoforge.loads(text).simulate(device=device)
    assert result.summary["result"]["solutions"] == sum(map(holds, itertools.product((False, True), repeat=8)))
    assert_array_equal(result["variable"], np.arange(1, 9))
    assert holds(result["value"])
    assert "satisfiable: True" in repr(result)


def test_a_formula_without_a_solution_gives_no_rows() -> None:
    result = cytoforge.loads("p cnf 1 2\n1 0\n-1 0\n").simulate()
    assert result.summary["result"]["satisfiable"] is False
    assert len(result["value"]) == 0
