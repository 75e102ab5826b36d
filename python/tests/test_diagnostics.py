"""Exceptions and warnings."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import cytoforge
from cytoforge import CytoforgeError, CytoforgeWarning, Model, UsageError
from support import DECAY, command


def test_a_fault_in_a_model_has_its_place(tmp_path: Path) -> None:
    text = DECAY.replace("<ci>k</ci>", "<ci>kk</ci>")
    path = tmp_path / "faulty.xml"
    path.write_text(text)
    with pytest.raises(CytoforgeError) as raised:
        cytoforge.load(path)
    (fault,) = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (fault.severity, fault.file) == ("error", str(path))
    assert "kk" in text.splitlines()[fault.line - 1][fault.column - 1 :][:8]
    assert str(raised.value).startswith(f"{path}:{fault.line}:{fault.column}: {fault.message}\n  help: ")
    assert not isinstance(raised.value, UsageError)


def test_a_missing_file_is_the_usual_error(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError):
        cytoforge.load(tmp_path / "absent.xml")


def test_a_warning_has_its_place_and_strict_makes_it_an_error() -> None:
    text = DECAY.replace('reversible="false"', 'reversible="False"')
    with pytest.warns(CytoforgeWarning) as caught:
        model = cytoforge.loads(text)
    (warning,) = caught
    assert warning.filename == __file__
    assert "False" in text.splitlines()[warning.message.diagnostic.line - 1]
    assert str(pickle.loads(pickle.dumps(warning.message))) == str(warning.message.diagnostic)
    # The warnings of loading are not repeated by each call.
    model.simulate()
    with pytest.raises(CytoforgeError):
        cytoforge.loads(text, strict=True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"set": {"K": 1}}, "did you mean `k`"),
        ({"select": ["C"]}, "`C`"),
        ({"select": []}, "`select` is empty"),
        ({"max_step": -1}, "max_step"),
        ({"method": "ssa", "max_step": 1}, "max_step"),
        ({"method": "gillespie"}, "ssa"),
        ({"every": 2}, "every"),
        ({"runs": 0}, "runs"),
        ({"steps": 2.5}, "steps"),
        ({"steps": 5, "dt": 1}, "dt"),
        ({"end": float("nan")}, "finite"),
        ({"set": {"k": float("inf")}}, "finite"),
        ({"set": {"A": 2**53 + 1}}, "rounded"),
        ({"set": {"k": 1}, "params": {"k": [1, 2]}}, "`k`"),
        ({"params": {"k": [1], "A": [1, 2]}}, "differ in length"),
        ({"params": {"k": [1, np.nan]}}, "position 1"),
        ({"params": {"k": np.ma.array([1, 2], mask=[False, True])}}, "position 1"),
        ({"params": {"k": []}}, "no rows"),
        ({"params": {"k": np.ones((2, 2))}}, "shape"),
        ({"params": {"k": ["1", "2"], "A": [1, 2]}}, "`k`"),
        ({"params": {"k": [1, None], "A": [1, 2]}}, "`k`"),
        ({"params": {"kk": [1, 2]}}, "did you mean `k`"),
        ({"sweep": {"k": (0.1, 1, 10)}}, "linspace"),
        ({"sweep": {"k": []}}, "numbers"),
        ({"sweep": {"k": [1]}, "params": {"k": [1, 2]}}, "`k`"),
    ],
)
def test_a_wrong_keyword_is_refused_in_python_terms(decay: Model, options: dict[str, object], expected: str) -> None:
    with pytest.raises(UsageError) as raised:
        decay.simulate(**options)
    assert isinstance(raised.value, ValueError)
    assert expected in str(raised.value)
    assert not re.search("--[a-z]|‹", str(raised.value))


@pytest.mark.parametrize("options", [{"ends": 1}, {"set": {"k": [1, 2]}}, {"set": {"k": "1"}}, {"params": [1, 2]}])
def test_a_wrong_type_is_a_type_error(decay: Model, options: dict[str, object]) -> None:
    with pytest.raises(TypeError):
        decay.simulate(**options)


def test_load_takes_only_options_that_shape_the_program() -> None:
    with pytest.raises(TypeError, match="'end'"):
        cytoforge.loads(DECAY, end=5)


def test_the_keywords_are_the_options_of_the_command() -> None:
    options = set(re.findall(r"^ +(?:-\w, )?--([a-z-]+)", command("run", "--help").stdout, re.MULTILINE))
    of_files_and_processes = [
        "help",
        "output",
        "summary",
        "report",
        "view",
        "port",
        "paused",
        "animation",
        "fps",
        "colour",
        "axes",
        "radius",
        "length-unit",
        "time-unit",
        "grid-extent",
        "camera",
        "shard",
        "resume",
        "checkpoint",
        "gpus",
    ]
    expected = {name.replace("-", "_") for name in options - set(of_files_and_processes) if not name.startswith("plot")}
    keywords = set(inspect.signature(Model.simulate).parameters) - {"self"}
    assert keywords == expected | {"progress", "keep_agents"}
    assert all(f"\n{name}: " in re.sub(r"\n +", "\n", Model.simulate.__doc__) for name in keywords)
