"""Problems and fits, against the closed form of a decay: A = A0 exp(-k t), and B = A0 - A."""

import copy
import json
import os
import pickle
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cytoforge
from cytoforge._options import FitOptions
from support import DECAY, command, optional

TIMES = np.array([0.5, 1, 2, 2, 4, 6])
MEASURED = np.array([66.0, 59.5, 37.0, 41.0, 18.5, 6.0])
DATA = {"time": TIMES, "A": MEASURED, "A-sd": 2.0}
ESTIMATE = {"k": (0.01, 10, "log"), "A": (10, 200)}


def truth(x: Any) -> tuple[float, Any, Any]:
    """The objective at (log10 k, A0), with its gradient and its Gauss-Newton matrix."""
    k, start = 10 ** x[0], x[1]
    amounts = start * np.exp(-k * TIMES)
    residuals = (amounts - MEASURED) / 2
    jacobian = np.stack([-amounts * TIMES * k * np.log(10), amounts / start], axis=1) / 2
    return np.sum(np.log(8 * np.pi) + residuals**2) / 2, residuals @ jacobian, jacobian.T @ jacobian


def optimum() -> Any:
    x = np.array([-0.4, 80.0])
    for _ in range(30):
        x -= np.linalg.solve(*truth(x)[:0:-1])
    return x


@pytest.fixture(scope="module")
def problem(decay: cytoforge.Model) -> cytoforge.petab.Problem:
    return decay.problem(DATA, ESTIMATE)


@pytest.fixture(scope="module")
def fit(problem: cytoforge.petab.Problem) -> cytoforge.Fit:
    return problem.fit(starts=8, seed=1, profile=True, sample=500)


@pytest.fixture
def petab(tmp_path: Path) -> Path:
    """The same problem in PEtab 1, with a prior."""
    rows = "".join(f"left,only,{time},{value}\n" for time, value in zip(TIMES, MEASURED, strict=True))
    tables = {
        "parameter": "parameterId,parameterScale,lowerBound,upperBound,nominalValue,estimate,objectivePriorType,"
        "objectivePriorParameters\nk,log10,0.01,10,0.5,1,parameterScaleNormal,0;1\nA0,lin,10,200,100,1\nsd,lin,,,2,0\n",
        "condition": "conditionId,A\nonly,A0\n",
        "observable": "observableId,observableFormula,noiseFormula\nleft,A,sd\n",
        "measurement": "observableId,simulationConditionId,time,measurement\n" + rows,
    }
    for name, text in tables.items():
        (tmp_path / f"{name}s.tsv").write_text(text.replace(",", "\t"))
    (tmp_path / "decay.xml").write_text(DECAY)
    files = "".join(f"  {name}_files: [{name}s.tsv]\n" for name in list(tables)[1:])
    head = "format_version: 1\nparameter_file: parameters.tsv\nproblems:\n- sbml_files: [decay.xml]\n"
    (tmp_path / "problem.yaml").write_text(head + files)
    return tmp_path / "problem.yaml"


def test_the_objective_and_its_derivatives_have_their_closed_forms(decay: cytoforge.Model, device: Any) -> None:
    problem = decay.problem(DATA, ESTIMATE, device=device)
    points = problem.draw_starts(5, seed=1)
    assert np.all((problem.bounds[:, 0] <= points) & (points <= problem.bounds[:, 1]))
    for found, expected in zip(problem.evaluate(points, 2), zip(*map(truth, points), strict=True), strict=True):
        assert_allclose(found, expected, rtol=1e-6)
    one = problem.objective(list(points[3]))
    assert isinstance(one, float) and one == problem.objective(np.asfortranarray(points))[3]
    assert_array_equal(problem.gradient(points[3]), problem.gradient(points)[3])
    assert problem.gradient(points[:0]).shape == (0, 2)


def test_names_scales_and_plain_values(problem: cytoforge.petab.Problem) -> None:
    assert (problem.names, problem.scales) == (["k", "A"], ["log10", "lin"])
    assert_array_equal(problem.bounds, [[-2, 1], [10, 200]])
    assert_array_equal(problem.unscale(problem.nominal), [0.5, 100])
    assert_array_equal(problem.scale({"k": [0.1, 10]}), [[-1, 100], [1, 100]])
    assert_array_equal(problem.scale([0.1, 7]), [-1, 7])
    assert "0.01 to 10" in repr(problem) and "6 measurements" in problem._repr_html_()
    with pytest.raises(cytoforge.UsageError, match="`kk` is not estimated"):
        problem.scale({"kk": 1})
    with pytest.raises(cytoforge.UsageError, match=r"has the shape \(3,\)"):
        problem.objective([1, 2, 3])
    with pytest.raises(TypeError, match="has no names"):
        problem.objective({"k": 1, "A": 2})


def test_a_failed_vector_is_infinite_and_has_a_cause(problem: cytoforge.petab.Problem) -> None:
    optional("pandas")
    values, gradients = problem.evaluate([[np.nan, 1], problem.nominal])
    assert values[0] == np.inf and np.isnan(gradients[0]).all()
    assert_array_equal(gradients[1], problem.gradient(problem.nominal))
    with pytest.raises(cytoforge.CytoforgeError, match="`k`"):
        problem.simulate([np.nan, 1])
    assert_allclose(problem.simulate()["simulation"], 100 * np.exp(-0.5 * TIMES), rtol=1e-5)


def test_a_petab_problem_outlives_its_files(petab: Path) -> None:
    problem = cytoforge.petab.load(petab)
    with pytest.raises(cytoforge.UsageError, match=r"petab\.load"):
        cytoforge.load(petab)
    with pytest.raises(cytoforge.UsageError, match="not a PEtab problem"):
        cytoforge.petab.load(petab.with_name("decay.xml"))
    assert cytoforge.petab.load(petab, set={"A0": 80}).names == ["k"]
    petab.with_name("observables.tsv").write_text("observableId\tobservableFormula\tnoiseFormula\nleft\tA\tsdd\n")
    with pytest.raises(cytoforge.CytoforgeError) as raised:
        cytoforge.petab.load(petab)
    (fault,) = (found for found in raised.value.diagnostics if found.severity == "error")
    assert (Path(fault.file or "").name, fault.line, fault.column) == ("observables.tsv", 2, 8)

    x, restored = np.array([-0.3, 90]), pickle.loads(pickle.dumps(problem))
    assert_allclose(problem.objective(x), truth(x)[0] + (np.log(2 * np.pi) + x[0] ** 2) / 2, rtol=1e-5)
    assert restored.objective(x) == problem.objective(x) == copy.deepcopy(problem).objective(x)
    assert_allclose(restored.fit(starts=0).objective, problem.objective(problem.nominal), rtol=1e-8)


def test_the_command_checks_a_problem(petab: Path) -> None:
    found = json.loads(command("check", petab, "--json").stdout)
    counts = {"estimated": 2, "fixed": 1, "priors": 1, "conditions": 1, "experiments": 1, "observables": 1}
    assert found["ok"] and found["model"]["problem"] == counts | {"measurements": 6}
    assert [command("check", petab, *more).returncode for more in (["--set", "kk=1"], ["--to", "k"])] == [2, 2]
    assert "is a PEtab problem, not a model" in command("run", petab).stderr


def test_a_fit_is_the_commands(petab: Path, tmp_path: Path) -> None:
    optional("pandas")
    fit = cytoforge.petab.load(petab).fit(starts=4, seed=3, nominal=True, device="cpu", folder=tmp_path / "own")
    ran = command("fit", petab, "--starts", 4, "--seed", 3, "--nominal", "--device", "cpu", "-o", tmp_path / "other")
    assert ran.returncode == 0, ran.stderr
    for name in fit:
        assert (tmp_path / f"own/{name}.tsv").read_bytes() == (tmp_path / f"other/{name}.tsv").read_bytes()
    assert (tmp_path / "own/report.html").is_file()
    assert list(fit.values) == ["k", "A0"] and fit["parameters"]["upperBound"].max() == 200


def test_every_option_of_the_command_is_a_keyword() -> None:
    flags = set(re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", command("fit", "--help").stdout, re.MULTILINE))
    keywords = {name.removesuffix("_").replace("_", "-") for name in FitOptions.__optional_keys__}
    of_the_command = {"help", "quiet", "summary", "shard", "checkpoint"}
    assert flags - of_the_command == keywords - {"progress", "folder"} | {"data", "estimate", "output"}


def test_a_fit_finds_the_optimum_and_pickles(problem: cytoforge.petab.Problem, fit: cytoforge.Fit) -> None:
    optional("pandas")
    restored = pickle.loads(pickle.dumps(fit))
    assert_allclose(problem.scale(restored.values), optimum(), rtol=1e-4)
    assert_allclose(restored.objective, truth(optimum())[0], atol=1e-4)
    assert_allclose(problem.objective(problem.scale(fit["starts"])), fit["starts"]["objective"], rtol=1e-4)
    assert list(fit["residuals"]) == list(problem.simulate())
    assert list(fit["intervals"]["verdict"]) == ["identified"] * 2
    assert "starts" in repr(fit) and "<pre>" in fit._repr_html_()
    with pytest.raises(KeyError):
        fit["k"]


def test_the_sample_has_the_posteriors_moments(fit: cytoforge.Fit) -> None:
    optional("xarray")
    starts = fit.to_xarray()["A"]
    assert starts.dims == ("chain", "draw") and starts.shape[1] == 500
    deviation = np.sqrt(np.linalg.inv(truth(optimum())[2])[1, 1])
    assert abs(starts.mean() - optimum()[1]) < 0.2 * deviation and abs(starts.std() / deviation - 1) < 0.15


def test_plots_show_the_fits_numbers(problem: cytoforge.petab.Problem, fit: cytoforge.Fit) -> None:
    pyplot = optional("matplotlib.pyplot")
    (panel,) = fit.plot().axes
    assert_array_equal(panel.lines[0].get_ydata(), MEASURED)
    times, curve = panel.lines[1].get_data()
    assert_allclose(curve, fit.values["A"] * np.exp(-fit.values["k"] * times), rtol=1e-4)
    assert len(fit.plot("starts").axes[0].lines[0].get_ydata()) == 8
    assert [ax.get_xlabel() for ax in fit.plot("profiles").axes + fit.plot("samples", "A").axes] == ["k", "A", "A"]
    with pytest.raises(cytoforge.UsageError, match="profile=True"):
        problem.fit(starts=0).plot("profiles")
    pyplot.close("all")


def test_frames_and_files_are_the_same_data(decay: cytoforge.Model, tmp_path: Path) -> None:
    pd = optional("pandas")
    frame = pd.DataFrame(DATA)
    frame.to_csv(tmp_path / "data.csv")
    gaps = pd.concat([frame, pd.DataFrame({"time": [7.0, 8.0], "A": pd.array([None, np.nan], dtype="Float64")})])
    masked = {"time": [*TIMES, 9], "A": np.ma.masked_less([*MEASURED, -1], 0), "A-sd": 2}
    for data in (frame, frame.set_index("time"), gaps, masked, tmp_path / "data.csv"):
        found = decay.fit(data, "k=0.01:10:log,A=10:200", starts=0)
        assert_allclose(found.objective, truth([np.log10(0.5), 100])[0], rtol=1e-5)
    with pytest.raises(cytoforge.CytoforgeError, match=r"<data>:3:\d+: `lost` is not a number"):
        decay.fit({"time": [1, 2], "A": [1, "lost"]}, ESTIMATE)
    with pytest.raises(cytoforge.UsageError, match="lower bound must be less"):
        decay.fit(DATA, {"k": (2, 1)})
    with pytest.raises(TypeError, match="'start'"):
        decay.fit(DATA, ESTIMATE, start=3)
    assert cytoforge.loads(DECAY, set={"k": 2}).problem(DATA, ESTIMATE).names == ["k", "A"]


def test_a_stochastic_model_gets_a_weighted_sample(decay: cytoforge.Model) -> None:
    for package in ("pandas", "xarray"):
        optional(package)
    pyplot = optional("matplotlib.pyplot")
    # Of 100 molecules 40 are left at time 2, so the posterior of exp(-2 k) is Beta(40, 61).
    fit = decay.fit({"time": [2], "A": [40]}, {"k": (0, 2)}, method="ssa", particles=400, seed=1)
    left = np.exp(-2 * fit.to_xarray()["k"].to_numpy())
    assert left.shape == (1, 400) and abs(left.mean() - 40 / 101) < 0.015 and abs(left.std() / 0.0484 - 1) < 0.25
    assert fit.values == {"k": fit["posterior"]["median"][0]} and np.isnan(fit.objective)
    assert [len(fit.plot(kind).axes) for kind in ("data", "samples")] == [1, 1]
    pyplot.close("all")


def test_threads_share_a_problem(problem: cytoforge.petab.Problem) -> None:
    points = problem.draw_starts(32, seed=2)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(problem.gradient, points)), problem.gradient(points))


def test_ctrl_c_ends_a_fit(problem: cytoforge.petab.Problem) -> None:
    """The timer's thread can run only if the fit has released the GIL."""
    before, timer = problem.objective(problem.nominal), threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            problem.fit(starts=1, sample=100, thin=10**6)
    finally:
        timer.cancel()
    assert problem.objective(problem.nominal) == before


def test_scipy_minimises_it(problem: cytoforge.petab.Problem) -> None:
    found = optional("scipy.optimize").minimize(problem.evaluate, problem.nominal, jac=True, bounds=problem.bounds)
    assert_allclose(found.x, optimum(), rtol=1e-3)


def test_pypesto_minimises_it(problem: cytoforge.petab.Problem) -> None:
    optimize = optional("pypesto.optimize")
    converted = problem.to_pypesto()
    assert_allclose(converted.objective.get_hess(problem.nominal), truth(problem.nominal)[2], rtol=1e-4)
    converted.set_x_guesses([problem.nominal])
    found = optimize.minimize(converted, n_starts=1, progress_bar=False)
    assert_allclose(found.optimize_result.x[0], optimum(), rtol=1e-3)


def test_arviz_reads_the_sample(fit: cytoforge.Fit) -> None:
    summary = optional("arviz").summary(fit.to_arviz(), round_to="none")
    assert_allclose(summary["mean"], fit["posterior"]["mean"])


@pytest.mark.filterwarnings("ignore::cytoforge.CytoforgeWarning")
def test_arviz_opens_the_file_of_the_sample(decay: cytoforge.Model, tmp_path: Path) -> None:
    arviz, _ = optional("arviz"), optional("h5netcdf")
    estimate = {"k": ESTIMATE["k"], "[A]": ESTIMATE["A"]}
    fit = decay.problem(DATA, estimate).fit(starts=2, seed=1, sample=20, chains=3, warmup=20, folder=tmp_path)
    stored = arviz.from_netcdf(str(tmp_path / "posterior.nc")).posterior
    assert list(stored.data_vars) == list(estimate) and dict(stored.sizes) == {"chain": 3, "draw": 20}
    for name in [*estimate, "chain", "draw"]:
        assert stored[name].dims == fit.to_xarray()[name].dims
        assert_array_equal(stored[name], fit.to_xarray()[name])
