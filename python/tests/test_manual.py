"""The command, the Python in the manual, and the worked example."""

import re
from pathlib import Path

from numpy.testing import assert_array_equal

import cytoforge
from support import MODELS, ROOT, command, optional, python


def python_blocks(page: str) -> list[str]:
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run_as_script(code: str, folder: Path) -> str:
    (folder / "models").symlink_to(MODELS)
    (folder / "script.py").write_text(code)
    ran = python("script.py", cwd=folder)
    assert ran.returncode == 0, ran.stderr
    assert "CytoforgeWarning" not in ran.stderr
    return ran.stdout


def test_the_command_has_its_statuses() -> None:
    assert command("--version").stdout == f"cytoforge {cytoforge.__version__}\n"
    assert command("check", MODELS / "enzyme.xml").returncode == 0
    assert command("check", "absent.xml").returncode == 1
    refused = command("run", "--no-such-option")
    assert refused.returncode == 2
    assert "Usage: cytoforge run" in refused.stderr


def test_the_command_starts_itself_again_through_python(tmp_path: Path) -> None:
    ran = command("submit", MODELS / "enzyme.xml", "--shards", "2", "-o", "out.csv", "--dry-run", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert " -P -m cytoforge run " in ran.stdout


def test_the_readme_has_ten_lines_that_run(tmp_path: Path) -> None:
    optional("pandas")
    optional("matplotlib")
    (code,) = python_blocks("README.md")
    assert len(code.splitlines()) == 10
    assert "(1000, 101)" in run_as_script(code, tmp_path)


def test_the_python_page_runs(tmp_path: Path) -> None:
    for package in ("pandas", "xarray", "matplotlib", "scipy"):
        optional(package)
    blocks = [block for block in python_blocks("docs/python.md") if "dask" not in block]
    assert len(blocks) > 3
    run_as_script("\n".join(blocks), tmp_path)


def test_the_dask_recipe_gives_the_numbers_of_one_call(tmp_path: Path) -> None:
    pd = optional("pandas")
    optional("dask.distributed")
    (recipe,) = (block for block in python_blocks("docs/python.md") if "dask" in block)
    run_as_script(f'{recipe}    table.to_pickle("table.pickle")\n    sets.to_pickle("sets.pickle")\n', tmp_path)
    options = {"method": "ssa", "end": 100, "steps": 10, "runs": 20, "seed": 1, "device": "cpu"}
    whole = cytoforge.load(MODELS / "enzyme.xml").simulate(params=pd.read_pickle(tmp_path / "sets.pickle"), **options)
    table = pd.read_pickle(tmp_path / "table.pickle")
    assert list(table) == list(whole)
    assert_array_equal(table, whole.to_pandas())


def test_the_worked_example_recovers_its_rate_constants(tmp_path: Path) -> None:
    for package in ("pandas", "matplotlib"):
        optional(package)
    ran = python(ROOT / "python/examples/enzyme_fit.py", tmp_path / "fit.png")
    assert ran.returncode == 0, ran.stderr
    estimates = dict(re.findall(r"^(k_\w+) +\S+ +(\S+)$", ran.stdout, re.MULTILINE))
    assert abs(float(estimates["k_cat"]) / 0.4 - 1) < 0.1
    assert abs(float(estimates["k_bind"]) / 0.001 - 1) < 0.1
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
