"""Compares the steady states of curated models with libRoadRunner's.

    python3 benches/steady_states.py --models DIR [--every N] [NUMBER...]

libRoadRunner integrates to ever later times until nothing changes, as its own solver for steady states may jump to
one that the run does not reach. That solver then polishes the result where it can. Stability is compared with the
eigenvalues of its reduced Jacobian, unless one of them is 0 to within rounding. Where Cytoforge reports an oscillation
or growth, libRoadRunner's time course must show that too.

The error is the largest difference in any column, relative to its value plus a millionth of its largest value.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import roadrunner
from numpy.typing import NDArray

from speed import ROOT

ALLOWED = 1e-4
LATE_TIMES = 10.0 ** np.arange(-2, 15)
Values = NDArray[np.float64]


def load(model: Path, *, without_laws: bool = False) -> roadrunner.RoadRunner:
    runner = roadrunner.RoadRunner(str(model))
    if without_laws:
        runner.conservedMoietyAnalysis = True
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-10, 1e-16
    runner.integrator.maximum_num_steps = 200_000
    return runner


def error_of(ours: Values, theirs: Values, peaks: Values) -> float:
    return float((np.abs(ours - theirs) / (np.abs(theirs) + 1e-6 * peaks + 1e-300)).max())


def come_to_rest(runner: roadrunner.RoadRunner, columns: list[str]) -> tuple[Values, Values, float]:
    """The values once three decades from 1e6 on agree or the solver fails, their largest magnitudes, and that time."""
    rows: list[Values] = []
    peaks = np.zeros(len(columns))
    for start, end in zip([0, *LATE_TIMES], LATE_TIMES, strict=False):
        try:
            course = np.array(runner.simulate(start, end, 11, columns))
        except RuntimeError:
            if not rows:
                raise
            break
        rows.append(course[-1])
        peaks = np.maximum(peaks, np.abs(course).max(axis=0))
        if end >= 1e8 and error_of(rows[-3], rows[-1], peaks) < 1e-7:
            break
    return rows[-1], peaks, LATE_TIMES[len(rows) - 1]


def compare_state(model: Path, header: list[str], row: Values) -> tuple[bool, str]:
    columns, ours, is_stable = header[:-2], row[:-2], row[-1] == 1
    runner = load(model)
    theirs, peaks, time = come_to_rest(runner, columns)
    error = error_of(ours, theirs, peaks)
    finding = f"{'stable' if is_stable else 'unstable'}; at time {time:.0e} {error:.0e}"
    try:
        reduced = load(model, without_laws=True)
        come_to_rest(reduced, columns)
        reduced.steadyState()
        polished = np.array([reduced[name] for name in columns])
        eigenvalues = np.array(reduced.getReducedEigenValues())
    except RuntimeError:
        return error <= ALLOWED, f"{finding}, its solver fails"
    if error_of(polished, theirs, peaks) > 1e-2:
        return error <= ALLOWED, f"{finding}, its solver jumps elsewhere"
    error = min(error, error_of(ours, polished, peaks))
    finding += f", polished {error_of(ours, polished, peaks):.0e}"
    if eigenvalues.size == 0 or np.abs(eigenvalues).min() <= 1e-11 * np.abs(eigenvalues).max():
        return error <= ALLOWED, f"{finding}, singular"
    return error <= ALLOWED and is_stable == (
        eigenvalues.real.max() < 0
    ), f"{finding}, growth {eigenvalues.real.max():.1e}"


def compare_verdict(model: Path, name: str, verdict: str, time: float) -> tuple[bool, str]:
    runner = load(model)
    if verdict == "oscillates":
        late = np.array(runner.simulate(0, time, 20_001, [name]))[10_000:, 0]
        crossings = np.count_nonzero(np.diff(late > (late.min() + late.max()) / 2))
        return bool(crossings >= 4), f"`{name}` oscillates; {crossings} crossings over a range of {np.ptp(late):.3g}"
    sizes = []
    for start, end in zip([0, *LATE_TIMES], np.minimum(LATE_TIMES, time), strict=False):
        try:
            sizes += [abs(runner.simulate(start, end, 2, [name])[-1, 0])] if start < end else []
        except RuntimeError:
            break
    return sizes[-1] > 1.05 * sizes[-2], f"`{name}` grows; last from {sizes[-2]:.3g} to {sizes[-1]:.3g}"


def compare(binary: Path, model: Path) -> tuple[str, str]:
    """The kind of outcome, and a line about it."""
    ran = subprocess.run([binary, "steady", model, "--device", "cpu"], check=False, capture_output=True, text=True)
    error = next((line for line in ran.stderr.splitlines() if line.startswith("error")), "")
    restless = re.search(r"by time (\S+): `(.+)` (oscillates|grows)", error)
    if ran.returncode != 0 and not restless:
        return ("refused" if "cannot go with" in error else "no verdict"), error
    try:
        if restless:
            agrees, finding = compare_verdict(model, restless[2], restless[3], float(restless[1]))
        else:
            header, row = ran.stdout.split()
            agrees, finding = compare_state(model, header.split(","), np.array(row.split(","), dtype=float))
    except RuntimeError as refusal:
        return "no reference", f"{error or 'at rest'}; libRoadRunner: {str(refusal)[:80]}"
    return (restless[3] if restless else "at rest") if agrees else "DISAGREES", finding


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/data/sbml/biomodels")
    parser.add_argument("--every", type=int, default=1, help="take only the models whose numbers are multiples of this")
    parser.add_argument("numbers", type=int, nargs="*")
    arguments = parser.parse_args()
    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    outcomes: Counter[str] = Counter()
    for model in sorted(arguments.models.glob("BIOMD*.xml")):
        number = int(model.stem.removeprefix("BIOMD"))
        if number in arguments.numbers if arguments.numbers else number % arguments.every == 0:
            outcome, finding = compare(arguments.binary, model)
            outcomes[outcome] += 1
            print(f"BIOMD {number}: {outcome}: {finding}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    sys.exit(int("DISAGREES" in outcomes))


if __name__ == "__main__":
    main()
