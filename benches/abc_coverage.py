"""Measures how often the intervals of a fit by ABC hold the planted values.

    cargo build --release
    python3 benches/abc_coverage.py [--fits N] [--particles N] [--device cpu|gpu] [--jobs N] [--vulture FILE] [WORD]

Each fit has new simulated data, from values that are drawn from its prior. An exact posterior's intervals would then hold
them at just their stated rate. The birth-death process is simulated here, and has an exact posterior to compare with.
WORD picks the studies whose names hold it. With `--jobs`, so many fits run at a time, each on one thread.
"""

import argparse
import csv
import json
import math
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from examples import ROOT, output_of

Array = NDArray[np.float64]

LEVELS = (0.5, 0.8, 0.95)
RATES = (0.25, 4.0)
FIRST_COUNT, INTERVAL, INTERVALS = 100, 0.025, 40
# The yearly mortality of adult bearded vultures. A year is three steps.
MORTALITY, MORTALITIES, YEARS = "k{1,10}", (0.02, 0.3), 14


def birth_death_model() -> str:
    def reaction(name: str, products: int) -> str:
        def side(tag: str, count: int) -> str:
            return f'<{tag}><speciesReference species="X" stoichiometry="{count}" constant="true"/></{tag}>'

        law = (
            f'<math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>{name}</ci><ci>X</ci></apply></math>'
        )
        sides = side("listOfReactants", 1) + (side("listOfProducts", products) if products else "")
        return f'<reaction id="a_{name}" reversible="false">{sides}<kineticLaw>{law}</kineticLaw></reaction>'

    return f"""<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2"><model id="birth_death">
<listOfCompartments><compartment id="pond" size="1" constant="true"/></listOfCompartments>
<listOfSpecies><species id="X" compartment="pond" initialAmount="{FIRST_COUNT}" hasOnlySubstanceUnits="true"
  boundaryCondition="false" constant="false"/></listOfSpecies>
<listOfParameters>
<parameter id="birth" value="1" constant="true"/><parameter id="death" value="1" constant="true"/>
</listOfParameters>
<listOfReactions>{reaction("birth", 2)}{reaction("death", 0)}</listOfReactions></model></sbml>"""


def lineage(birth: Array, death: Array) -> tuple[Array, Array]:
    """The chance that one individual has no descendant after an interval, and the ratio of their geometric law."""
    net = np.where(birth == death, 1e-9, birth - death)
    growth = np.expm1(net * INTERVAL) / net
    return death * growth / (1 + birth * growth), birth * growth / (1 + birth * growth)


def exact_posterior(counts: list[int]) -> tuple[Array, Array]:
    """A grid of rates, and the posterior's mass for each birth rate and each death rate on it."""
    edges = np.linspace(math.log(RATES[0]), math.log(RATES[1]), 121)
    rates = np.exp((edges[1:] + edges[:-1]) / 2)
    lost, ratio = lineage(rates[:, None, None], rates[None, :, None])
    log_factorial = np.concatenate([[0], np.cumsum(np.log(np.arange(1, max(counts) + 1)))])

    def log_choose(n: int, k: NDArray[np.int64]) -> Array:
        return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])

    total = np.zeros((len(rates), len(rates)))
    for before, after in pairwise(counts):
        if after == 0:
            total += before * np.log(lost[..., 0])
            continue
        # So many lineages survive, and share the new count. Far fewer than these are too unlikely to matter.
        most = min(before, after)
        kept = np.arange(max(1, int(0.85 * most) - 20), most + 1)
        terms = log_choose(before, kept) + log_choose(after - 1, kept - 1)
        terms = terms + kept * np.log((1 - lost) * (1 - ratio) / (lost * ratio))
        peak = terms.max(axis=2, keepdims=True)
        inner = np.log(np.exp(terms - peak).sum(axis=2, keepdims=True)) + peak
        total += (inner + before * np.log(lost) + after * np.log(ratio))[..., 0]
    mass = np.exp(total - total.max())
    return rates, mass / mass.sum()


@dataclass
class Marginal:
    """A posterior of one parameter, on its scale."""

    values: Array
    weights: Array

    def mean(self) -> float:
        return float(self.weights @ self.values)

    def sd(self) -> float:
        return math.sqrt(self.weights @ (self.values - self.mean()) ** 2)

    def covers(self, value: float, level: float) -> bool:
        return abs(float(self.weights[self.values < value].sum()) - 0.5) <= level / 2


@dataclass
class Outcome:
    planted: float
    fitted: Marginal
    exact: Marginal | None


class Trial:
    """One fit of a study, in a folder of its own."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder = arguments, folder
        self.data = folder / "data.csv"
        self.result: dict[str, float] = {}

    def fit(self, model: Path, seed: int, options: list[str]) -> dict[str, Array]:
        """The columns of the fit's sample."""
        output, arguments = self.folder / "fit", self.arguments
        command = [str(arguments.binary), "fit", str(model), "--data", str(self.data), "-o", str(output), *options]
        command += ["--threads=1"] if arguments.jobs > 1 else []
        output_of([*command, f"--seed={seed}", f"--particles={arguments.particles}", f"--device={arguments.device}"])
        result = json.loads((output / "summary.json").read_text())["result"]
        self.result = result["abc"] | {"warned": any("resembles" in text for text in result["warnings"])}
        header, *rows = csv.reader((output / "samples.tsv").read_text().splitlines(), delimiter="\t")
        return dict(zip(header, np.array(rows, dtype=float).T, strict=True))

    def birth_death(self, seed: int) -> dict[str, Outcome]:
        random, counts = np.random.default_rng(seed), [FIRST_COUNT]
        planted = random.uniform(math.log(RATES[0]), math.log(RATES[1]), size=2)
        lost, ratio = lineage(*np.exp(planted))
        for _ in range(INTERVALS):
            kept = random.binomial(counts[-1], 1 - float(lost))
            counts.append(kept + random.negative_binomial(kept, 1 - float(ratio)) if kept else 0)
        self.data.write_text("time,X\n" + "".join(f"{n * INTERVAL:.3f},{count}\n" for n, count in enumerate(counts)))
        model, bounds = self.folder / "birth-death.xml", f"{RATES[0]}:{RATES[1]}:log"
        model.write_text(birth_death_model())
        sample = self.fit(model, seed, ["--method=ssa", f"--estimate=birth={bounds},death={bounds}"])
        rates, mass = exact_posterior(counts)
        return {
            name: Outcome(
                planted[axis],
                Marginal(np.log(sample[name]), sample["weight"]),
                Marginal(np.log(rates), mass.sum(axis=1 - axis)),
            )
            for axis, name in enumerate(["birth", "death"])
        }

    def vulture(self, seed: int) -> dict[str, Outcome]:
        planted, model = np.random.default_rng(seed).uniform(*MORTALITIES), self.arguments.vulture
        # A census tells the breeding birds from those that have just joined them, and from the old.
        census = [f"--times=3..{3 * YEARS}/3", "--select=X{1,8},X{1,9..14},X{1,15..}", "-o", str(self.data)]
        run = [str(self.arguments.binary), "run", str(model), f"--set={MORTALITY}={planted}", f"--seed={10**6 + seed}"]
        output_of(run + census)
        sample = self.fit(model, seed, [f"--estimate={MORTALITY}={MORTALITIES[0]}:{MORTALITIES[1]}"])
        return {"mortality": Outcome(planted, Marginal(sample[MORTALITY], sample["weight"]), None)}

    def lynx(self, seed: int) -> dict[str, Outcome]:
        """Predators and prey, whose counts depend on the parameter in a way that is far from linear."""
        planted, binary = np.random.default_rng(seed).uniform(0.5, 1), str(self.arguments.binary)
        model = self.folder / "two-valleys.pli"
        output_of([binary, "example", "two-valleys", "-o", str(self.folder)])
        census = ["--times=7..140/7", "--select=Hare{*},Lynx{*}", "-o", str(self.data)]
        output_of([binary, "run", str(model), f"--set=lynxSurvives={planted}", f"--seed={10**6 + seed}", *census])
        sample = self.fit(model, seed, ["--estimate=lynxSurvives=0.5:1"])
        return {"survival": Outcome(planted, Marginal(sample["lynxSurvives"], sample["weight"]), None)}


def report(name: str, study: Callable[[Trial, int], dict[str, Outcome]], arguments: argparse.Namespace) -> None:
    def one_fit(seed: int) -> tuple[dict[str, Outcome], dict[str, float]]:
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(arguments, Path(folder))
            return study(trial, seed), trial.result

    with ThreadPoolExecutor(arguments.jobs) as pool:
        fits, results = zip(*pool.map(one_fit, range(1, arguments.fits + 1)), strict=True)
    converged = sum(result["converged"] for result in results)
    simulations = np.median([result["simulations"] for result in results])
    print(f"{name}: {converged} of {len(fits)} converged, with a median of {simulations:.0f} simulations")
    warned = [seed for seed, result in enumerate(results, 1) if result["warned"]]
    print(f"  seeds that warned that no simulation resembles the data: {warned or 'none'}")
    for parameter in fits[0]:
        outcomes = [fit[parameter] for fit in fits]
        print(f"  {parameter}: {coverage([(one.fitted, one.planted) for one in outcomes])}")
        print(f"    median deviation {np.median([one.fitted.sd() for one in outcomes]):.3g}")
        pairs = [(one.fitted, one.exact, one.planted) for one in outcomes if one.exact]
        if pairs:
            print(f"    exact posterior: {coverage([(exact, planted) for _, exact, planted in pairs])}")
            width = np.median([fitted.sd() / exact.sd() for fitted, exact, _ in pairs])
            shift = np.median([abs(fitted.mean() - exact.mean()) / exact.sd() for fitted, exact, _ in pairs])
            print(f"    medians against it: {width:.2f} times as wide, and shifted by {shift:.2f} deviations")


def coverage(pairs: list[tuple[Marginal, float]]) -> str:
    shares = [np.mean([marginal.covers(planted, level) for marginal, planted in pairs]) for level in LEVELS]
    return ", ".join(f"{level:.0%} covers {share:.0%}" for level, share in zip(LEVELS, shares, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--fits", type=int, default=100)
    parser.add_argument("--particles", type=int, default=300)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    vulture = ROOT.parent / "shared/data/psystems/probabilistic/bv_model_bwmc12.pli"
    parser.add_argument("--vulture", type=Path, default=vulture)
    arguments = parser.parse_args()
    studies = {"birth-death": Trial.birth_death, "bearded vulture": Trial.vulture, "two valleys": Trial.lynx}
    for name, study in studies.items():
        if arguments.word in name:
            report(name, study, arguments)


if __name__ == "__main__":
    main()
