"""Compares Cytoforge's time courses of curated models with libRoadRunner's, or else COPASI's.

    python3 benches/biomodels.py --models DIR [NUMBER...]

Neither simulates `delay` or fast reactions. So a delay equation is integrated by Heun's method with a short fixed
step, and fast reactions are given to libRoadRunner as ordinary ones that are ten million times faster.

The error is the largest difference in any column, as a fraction of that column's largest value.
"""

import argparse
import io
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import libsbml
import numpy as np
from numpy.typing import NDArray

from peers import copasi_course, roadrunner_course
from speed import ROOT

ALLOWED = 1e-4
# Spans that cover each model's dynamics and events. The others run to 100.
ENDS = {12: 1e3, 19: 60, 49: 3e3, 51: 20, 56: 300, 61: 10, 81: 50, 137: 60, 152: 1e3, 188: 2e4, 293: 1e3, 462: 1e5}
ENDS |= {478: 500, 488: 4e5, 504: 1e5, 628: 50, 806: 30, 901: 1e3}


def error_of(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> float:
    sizes = np.abs(theirs).max(axis=0) + 1e-9 * np.abs(theirs).max() + 1e-300
    return float((np.abs(ours - theirs) / sizes).max())


def hastened_course(model: Path, end: float, columns: list[str]) -> list[list[float]]:
    document = libsbml.readSBML(str(model))
    for reaction in document.getModel().getListOfReactions():
        if reaction.getFast():
            reaction.setFast(False)
            law = reaction.getKineticLaw()
            faster = libsbml.parseL3Formula("1e7 * law")
            faster.replaceArgument("law", law.getMath())
            law.setMath(faster)
    with tempfile.TemporaryDirectory() as folder:
        libsbml.writeSBMLToFile(document, f"{folder}/hastened.xml")
        return roadrunner_course(Path(folder, "hastened.xml"), end, columns)


def heun_course(path: Path, end: float, columns: list[str]) -> list[list[float]]:
    """For reactions alone, among concentrations, in whose laws species are delayed by at least a step."""
    document = libsbml.readSBML(str(path))
    model = document.getModel()
    if model.getNumRules() or model.getNumEvents() or model.getNumInitialAssignments():
        raise RuntimeError("the model has more than reactions")
    steps_a_row = 1000
    step = end / 100 / steps_a_row
    fixed = {c.getId(): c.getSize() for c in model.getListOfCompartments()}
    fixed |= {p.getId(): p.getValue() for p in model.getListOfParameters()}
    sizes = {s.getId(): fixed[s.getCompartment()] for s in model.getListOfSpecies()}
    start = {
        s.getId(): s.getInitialAmount() / sizes[s.getId()] if s.isSetInitialAmount() else s.getInitialConcentration()
        for s in model.getListOfSpecies()
    }
    reactions = []
    for reaction in model.getListOfReactions():
        law = reaction.getKineticLaw()
        formula = re.sub(r"delay\((\w+),", r"delay('\1',", libsbml.formulaToL3String(law.getMath()))
        changes = [
            (r.getSpecies(), sign * r.getStoichiometry() / sizes[r.getSpecies()])
            for sign, side in ((-1, reaction.getListOfReactants()), (1, reaction.getListOfProducts()))
            for r in side
            if not model.getSpecies(r.getSpecies()).getBoundaryCondition()
        ]
        values = fixed | {p.getId(): p.getValue() for p in law.getListOfParameters()}
        reactions.append((compile(formula.replace("^", "**"), "law", "eval"), values, changes))
    past = [start]

    def euler(state: dict[str, float], number: int) -> dict[str, float]:
        def delay(name: str, lag: float) -> float:
            before, part = divmod(max(number - lag / step, 0), 1)
            return float((1 - part) * past[int(before)][name] + part * past[int(before) + (part > 0)][name])

        after = dict(state)
        for law, values, changes in reactions:
            rate = eval(law, {"delay": delay}, state | values)
            for name, change in changes:
                after[name] += step * change * rate
        return after

    for number in range(100 * steps_a_row):
        twice = euler(euler(past[-1], number), number + 1)
        past.append({name: (past[-1][name] + twice[name]) / 2 for name in start})
    return [[state[name.strip("[]")] for name in columns] for state in past[::steps_a_row]]


def references(model: Path) -> list[tuple[str, Callable[[Path, float, list[str]], list[list[float]]]]]:
    text = model.read_text(encoding="utf-8")
    if "sbml/symbols/delay" in text:
        return [("Heun's method", heun_course)]
    if 'fast="true"' in text:
        return [("libRoadRunner, hastened,", hastened_course)]
    return [("libRoadRunner", roadrunner_course), ("COPASI", copasi_course)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/data/sbml/biomodels")
    parser.add_argument("numbers", type=int, nargs="*")
    arguments = parser.parse_args()
    unconfirmed = []
    for model in sorted(arguments.models.glob("BIOMD*.xml")):
        number = int(model.stem.removeprefix("BIOMD"))
        if arguments.numbers and number not in arguments.numbers:
            continue
        end = ENDS.get(number, 100)
        command = [arguments.binary, "run", model, "--end", str(end), "--rtol", "1e-9", "--atol", "1e-15"]
        table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        columns = table.partition("\n")[0].split(",")[1:]
        ours = np.loadtxt(io.StringIO(table), delimiter=",", skiprows=1)[:, 1:]
        findings = []
        for name, course in references(model):
            try:
                error = error_of(ours, np.array(course(model, end, columns)))
            except RuntimeError:
                findings.append(f"{name} refuses")
                continue
            findings.append(f"{name} {error:.0e}")
            if error <= ALLOWED:
                break
        else:
            unconfirmed.append(number)
        print(f"BIOMD {number} to {end:g}: {'; '.join(findings)}", flush=True)
    if unconfirmed:
        sys.exit(f"not confirmed: {unconfirmed}")


if __name__ == "__main__":
    main()
