"""Times fits of published PEtab problems, and gives the gap to the best objective that is known for each.

    cargo build --release
    pip install 'pypesto[amici,fides,petab]'    # optional: the peer
    python3 benches/fitting.py --problems DIR --reference FILE [--device cpu] [WORD...]

DIR has a folder for each problem of the PEtab benchmark collection. FILE is a CSV table with the columns `problem` and
`best_known`. Each WORD picks the problems whose names hold it; without one, the timed cases run too.

A fit is timed as a whole command, once its code has been compiled. pyPESTO with AMICI and Fides makes independent starts on
one core, and as many of ours are timed beside them, in CPU time. Both run at AMICI's default tolerances and at ours.
AMICI compiles each model with the CMake and SWIG that pip has installed, so its virtual environment must be active.
"""

import argparse
import csv
import importlib.util
import json
import logging
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed import ROOT

# A fit has found the best known optimum if its objective is at most this much higher.
NEAR = 0.1
BOEHM = "Boehm_JProteomeRes2014"
# The problem, its starts, its further options, and the goal on an H100.
TIMED = [
    (BOEHM, 10_000, "", "3 s"),
    (BOEHM, 200, "--device cpu --threads 1", "a 20th of pyPESTO's time"),
    (BOEHM, 200, "--device cpu --threads 1 --group 1", "a 20th of pyPESTO's time"),
    ("Bachmann_MSB2011", 256, "", "15 s"),
]
# The relative and the absolute tolerance that AMICI has by default, and those of our search.
TOLERANCES = [(1e-8, 1e-16), (1e-6, 1e-12)]


@dataclass
class Timing:
    summary: dict[str, Any]
    seconds: float
    cpu_seconds: float
    # The objective at which each start ended.
    objectives: list[float]

    def __str__(self) -> str:
        each = 1000 * self.cpu_seconds / self.summary["result"]["starts"]
        return f"{self.seconds:.3g} s on {self.summary['device_name']}, {each:.3g} ms of CPU time a start"


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fit(arguments: argparse.Namespace, problem: str, starts: int, seed: int, options: str = "") -> Timing:
    path = arguments.problems / problem / f"{problem}.yaml"
    device = [] if "--device" in options else ["--device", arguments.device]
    command = [str(arguments.binary), "fit", str(path), "--seed", str(seed), *device, *options.split()]
    subprocess.run([*command, "--starts", "1", "--max-iterations", "1"], check=True, capture_output=True, text=True)
    with tempfile.TemporaryDirectory() as folder:
        began, cpu_before = time.perf_counter(), cpu_seconds_of_children()
        subprocess.run([*command, "--starts", str(starts), "-o", folder], check=True, capture_output=True, text=True)
        seconds, cpu_seconds = time.perf_counter() - began, cpu_seconds_of_children() - cpu_before
        rows = csv.DictReader((Path(folder) / "starts.tsv").read_text().splitlines(), delimiter="\t")
        objectives = [float(row["objective"]) for row in rows]
        return Timing(json.loads((Path(folder) / "summary.json").read_text()), seconds, cpu_seconds, objectives)


def beside_peer(arguments: argparse.Namespace, problem: str, best_known: float) -> Iterator[str]:
    """The lines that compare independent starts on one core with pyPESTO's."""
    if any(importlib.util.find_spec(name) is None for name in ("pypesto", "amici", "fides", "petab")):
        yield "pyPESTO: not installed"
        return
    # The idle threads of a BLAS would count as the peer's CPU time, and so would its messages.
    os.environ["OMP_NUM_THREADS"] = "1"
    logging.disable(logging.ERROR)
    numpy, optimize, petab = map(importlib.import_module, ("numpy", "pypesto.optimize", "pypesto.petab"))
    starts, path = arguments.peer_starts, arguments.problems / problem / f"{problem}.yaml"

    def outcome(objectives: list[float], cpu_seconds: float) -> str:
        near = sum(objective - best_known <= NEAR for objective in objectives)
        return f"{1000 * cpu_seconds / starts:.0f} ms a start, {near} of {starts} within {NEAR}"

    with tempfile.TemporaryDirectory() as scratch:
        folder, began = (arguments.peer_models or Path(scratch)) / problem, time.process_time()
        began += cpu_seconds_of_children()
        peer = petab.PetabImporter.from_yaml(str(path), output_folder=str(folder)).create_problem()
        yield f"pyPESTO: {time.process_time() + cpu_seconds_of_children() - began:.3g} CPU-seconds to load and compile"
        for rtol, atol in TOLERANCES:
            peer.objective.amici_solver.set_relative_tolerance(rtol)
            peer.objective.amici_solver.set_absolute_tolerance(atol)
            numpy.random.seed(1)
            began = time.process_time()
            result = optimize.minimize(peer, optimizer=optimize.FidesOptimizer(), n_starts=starts, progress_bar=False)
            theirs = time.process_time() - began
            ours = fit(arguments, problem, starts, 1, f"--device cpu --threads 1 --group 1 --rtol {rtol} --atol {atol}")
            yield f"rtol {rtol}: pyPESTO {outcome(result.optimize_result.fval, theirs)}"
            yield f"    Cytoforge {outcome(ours.objectives, ours.cpu_seconds)}: {theirs / ours.cpu_seconds:.0f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--problems", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--starts", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--peer-starts", type=int, default=10, help="0 leaves pyPESTO out")
    parser.add_argument("--peer-models", type=Path, help="a folder that keeps AMICI's compiled models")
    arguments = parser.parse_args()
    with arguments.reference.open() as table:
        known = {row["problem"]: float(row["best_known"]) for row in csv.DictReader(table) if row["best_known"]}
    picked = {name: best for name, best in known.items() if any(word in name for word in arguments.words or [""])}

    found = 0
    for problem, best_known in picked.items():
        for seed in range(1, arguments.seeds + 1):
            try:
                timing = fit(arguments, problem, arguments.starts, seed)
            except subprocess.CalledProcessError as failure:
                print(f"{problem}: failed\n{failure.stderr}", flush=True)
                continue
            result = timing.summary["result"]
            gap = result["objective"] - best_known
            found += gap <= NEAR
            print(f"{problem}: gap {gap:.3f}, {result['reached_best']} starts reached it, {timing}", flush=True)
        for line in beside_peer(arguments, problem, best_known) if arguments.peer_starts else []:
            print(f"    {line}", flush=True)
    print(f"{found} of {len(picked) * arguments.seeds} fits came within {NEAR} of the best known objective")

    for problem, starts, options, goal in [] if arguments.words else TIMED:
        timing = fit(arguments, problem, starts, 1, options)
        print(f"{problem}, {starts} starts {options}: {timing} (goal {goal})", flush=True)


if __name__ == "__main__":
    main()
