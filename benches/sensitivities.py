"""Compares Cytoforge's sensitivities of curated models with central differences of libRoadRunner's runs.

    python3 benches/sensitivities.py --models DIR [NUMBER...]

DIR holds the curated BioModels. Each model is differentiated by up to eight values: first the parameters of its events
and piecewise formulas, then one initial value, and then others that are spread through the file.

The error is the largest difference in any column's change for a relative change of a value. It is given as a fraction of
that change's largest size, plus a thousandth of the column's own. Differences are taken with three step sizes, and each
value counts with its best. Where they disagree, differences of Cytoforge's plain runs are taken too.
"""

import argparse
import io
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import libsbml
import numpy as np
import roadrunner
from numpy.typing import NDArray

from speed import ROOT

ALLOWED = 1e-4
# With the shortest of OWN_STEPS, differences have rounding errors of about this size.
ALLOWED_IN_OWN = 1e-3
VALUES = 8
ROWS = 20
# Relative step sizes of the differences.
PEER_STEPS = (1e-4, 1e-3, 1e-6)
OWN_STEPS = (1e-4, 1e-6, 1e-8)
# The time to which each model runs. It is shortened a little, so that no row falls on the round time of an event.
ENDS: dict[int, float] = {3: 100, 6: 100, 9: 100, 12: 300, 21: 100, 51: 20, 462: 1e5, 478: 200}
# With piecewise rates.
ENDS |= {164: 300, 237: 3e3, 248: 10, 262: 3e3, 276: 1e3, 279: 100, 551: 50, 678: 100, 693: 1e3}
# With events.
ENDS |= {1: 100, 7: 300, 56: 200, 81: 50, 117: 100, 127: 100, 144: 100, 148: 100, 241: 20, 297: 300, 301: 100}
ENDS |= {327: 20, 422: 1e3, 806: 30, 901: 1e3, 956: 100, 983: 100}
EXPLANATIONS = {
    1: "libRoadRunner's differences are noisy in the row after the event, where they change with the step size.",
    279: "The state starts 2e-7 from a corner of the rates, which libRoadRunner's differences straddle.",
}

Array = NDArray[np.float64]


@dataclass
class Value:
    name: str
    # What libRoadRunner calls it, once local parameters have become global ones.
    peer_name: str
    size: float


def names_in(math: libsbml.ASTNode | None) -> set[str]:
    if math is None:
        return set()
    inner = (names_in(math.getChild(i)) for i in range(math.getNumChildren()))
    return set().union(*inner) | ({math.getName()} if math.isName() else set())


def values_of(model: libsbml.Model) -> list[Value]:
    def is_free(name: str) -> bool:
        rule = model.getRuleByVariable(name)
        return model.getInitialAssignment(name) is None and (rule is None or rule.isRate())

    parameters = [Value(p.getId(), p.getId(), p.getValue()) for p in model.getListOfParameters() if is_free(p.getId())]
    laws = [(r.getId(), r.getKineticLaw()) for r in model.getListOfReactions()]
    parameters += [
        Value(f"{reaction}.{p.getId()}", f"{reaction}_{p.getId()}", p.getValue())
        for reaction, law in laws
        for p in [*law.getListOfParameters(), *law.getListOfLocalParameters()]
    ]
    parameters = list({value.name: value for value in parameters if 0 < abs(value.size) < np.inf}.values())
    species = [
        Value(f"[{s.getId()}]", f"[{s.getId()}]", s.getInitialConcentration())
        for s in model.getListOfSpecies()
        if is_free(s.getId()) and not s.getBoundaryCondition() and s.getInitialConcentration() > 0
    ]
    maths = [rule.getMath() for rule in model.getListOfRules()] + [law.getMath() for _, law in laws]
    maths = [math for math in maths if "piecewise" in libsbml.formulaToL3String(math)]
    for event in model.getListOfEvents():
        parts = [event.getTrigger(), event.getDelay(), *event.getListOfEventAssignments()]
        maths += [part.getMath() for part in parts if part is not None]
    in_jumps: set[str] = set().union(*map(names_in, maths))
    chosen = [value for value in parameters if value.name in in_jumps][: VALUES // 2] + species[:1]
    others = [value for value in parameters if value not in chosen]
    return chosen + others[:: max(len(others) // (VALUES - len(chosen)), 1)][: VALUES - len(chosen)]


class Own:
    def __init__(self, binary: Path, model: Path, end: float, device: str) -> None:
        self.binary, self.options = binary, [str(model), "--end", str(end), "--steps", str(ROWS), "--device", device]

    def table(self, command: str, *options: str) -> tuple[list[str], Array]:
        words = [str(self.binary), command, *self.options, *options]
        text = subprocess.run(words, check=True, capture_output=True, text=True).stdout
        return text.partition("\n")[0].split(",")[1:], np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)[:, 1:]

    def sensitivities(self, values: list[Value], *options: str) -> tuple[list[str], Array]:
        """The columns, and their sensitivities by row, column and value."""
        header, cells = self.table("sensitivity", "--to", ",".join(value.name for value in values), *options)
        count = len(header) // (len(values) + 1)
        return header[:count], cells[:, count:].reshape(ROWS + 1, count, len(values))

    def course(self, value: Value, factor: float) -> Array:
        return self.table("run", "--set", f"{value.name}={value.size * factor!r}", "--rtol=1e-13", "--atol=1e-20")[1]


class Peer:
    def __init__(self, document: libsbml.SBMLDocument, end: float, columns: list[str]) -> None:
        conversion = libsbml.ConversionProperties()
        conversion.addOption("promoteLocalParameters", True)
        document.convert(conversion)
        roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
        self.runner = roadrunner.RoadRunner(libsbml.writeSBMLToString(document))
        integrator = self.runner.integrator
        integrator.relative_tolerance, integrator.absolute_tolerance = 1e-12, 1e-16
        integrator.maximum_num_steps, integrator.maximum_time_step = 1_000_000, end / 1000
        self.end, self.columns = end, columns

    def course(self, value: Value, factor: float) -> Array:
        self.runner[f"init({value.peer_name})"] = value.size * factor
        self.runner.resetAll()
        try:
            return np.array(self.runner.simulate(0, self.end, ROWS + 1, self.columns))
        finally:
            self.runner[f"init({value.peer_name})"] = value.size


def errors(simulator: Own | Peer, steps: tuple[float, ...], value: Value, ours: list[Array]) -> list[float]:
    """The error of each of `ours`, with the relative step size that best confirms the first."""
    best = [np.inf] * len(ours)
    for step in steps:
        above, below = simulator.course(value, 1 + step), simulator.course(value, 1 - step)
        theirs = (above - below) / (2 * step)
        sizes = np.abs(theirs).max(axis=0) + 1e-3 * np.abs(above).max(axis=0) + 1e-9 * np.abs(above).max()
        best = min(best, [float((np.abs(own * value.size - theirs) / sizes).max()) for own in ours])
        if best[0] <= ALLOWED / 10:
            break
    return best


def compare(number: int, arguments: argparse.Namespace) -> bool:
    """Prints the errors of one model, and returns whether differences confirm its sensitivities."""
    path, end = arguments.models / f"BIOMD{number:010}.xml", ENDS.get(number, 100) * 0.9731
    document, own = libsbml.readSBML(str(path)), Own(arguments.binary, path, end, arguments.device)
    values, events = values_of(document.getModel()), document.getModel().getNumEvents()
    columns, tight = own.sensitivities(values, "--rtol=1e-10", "--atol=1e-16")
    usual, peer = own.sensitivities(values)[1], Peer(document, end, columns)
    ours = [(value, [tight[:, :, i], usual[:, :, i]]) for i, value in enumerate(values)]
    found = [errors(peer, PEER_STEPS, *each) for each in ours]
    worst = np.max(found, axis=0)
    print(f"BIOMD {number}, {events} events: {worst[0]:.0e} with --rtol 1e-10, {worst[1]:.0e} by default", flush=True)
    differing = [each for each, error in zip(ours, found, strict=True) if not error[0] <= ALLOWED]
    if not differing:
        return True
    worst = np.max([errors(own, OWN_STEPS, *each) for each in differing], axis=0)
    print(f"  {', '.join(value.name for value, _ in differing)}: {worst[0]:.0e} from differences of `cytoforge run`")
    print(f"  {EXPLANATIONS.get(number, 'This is not explained.')}", flush=True)
    return bool(number in EXPLANATIONS and worst[0] <= ALLOWED_IN_OWN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("numbers", type=int, nargs="*")
    arguments = parser.parse_args()
    unconfirmed = [number for number in arguments.numbers or ENDS if not compare(number, arguments)]
    if unconfirmed:
        sys.exit(f"not confirmed: {unconfirmed}")


if __name__ == "__main__":
    main()
