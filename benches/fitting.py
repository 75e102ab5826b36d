"""Times fits of published PEtab problems, and gives the gap to the best objective that is known for each.

    cargo build --release
    pip install 'pypesto[amici,fides,petab]'    # optional: the peer
    python3 benches/fitting.py --problems DIR --reference FILE [--device cpu] [WORD...]

DIR has a folder for each problem of the PEtab benchmark collection. FILE is a CSV table with the columns `problem` and
`best_known`. Each WORD picks the problems whose names hold it; without one, the timed cases run too.

A fit is timed as a whole command, once its code has been compiled. pyPESTO with AMICI and Fides makes a few starts on
one core, and its time for compiling is given apart.
"""

import argparse
import csv
import importlib.util
import json
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speed import ROOT

# A fit has found the best known optimum if its objective is at most this much higher.
NEAR = 0.1
BOEHM = "Boehm_JProteomeRes2014"
# The problem, its starts, its further options, and the goal on an H100.
TIMED = [
    (BOEHM, 10_000, "", "20 s"),
    (BOEHM, 200, "--device cpu --threads 1", "86 ms a start"),
    (BOEHM, 200, "--device cpu --threads 1 --group 1", "86 ms a start"),
    ("Bachmann_MSB2011", 256, "", "120 s"),
]


@dataclass
class Timing:
    summary: dict[str, Any]
    seconds: float
    cpu_seconds: float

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
        return Timing(json.loads((Path(folder) / "summary.json").read_text()), seconds, cpu_seconds)


def fit_with_peer(path: Path, starts: int, best_known: float) -> str:
    if any(importlib.util.find_spec(name) is None for name in ("pypesto", "amici", "fides", "petab")):
        return "pyPESTO: not installed"
    optimize, petab = (importlib.import_module(f"pypesto.{name}") for name in ("optimize", "petab"))
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        problem = petab.PetabImporter.from_yaml(str(path), output_folder=str(Path(folder) / "model")).create_problem()
        compiled = time.perf_counter()
        optimizer = optimize.FidesOptimizer(verbose=0)
        result = optimize.minimize(problem, optimizer=optimizer, n_starts=starts, progress_bar=False)
        each = 1000 * (time.perf_counter() - compiled) / starts
    gaps = [value - best_known for value in result.optimize_result.fval]
    found = f"gap {min(gaps):.3f}, {sum(gap <= NEAR for gap in gaps)} of {starts} starts within {NEAR}"
    return f"pyPESTO: {found}, {each:.3g} ms a start on one core, {compiled - began:.3g} s to compile"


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
        if arguments.peer_starts:
            path = arguments.problems / problem / f"{problem}.yaml"
            print(f"    {fit_with_peer(path, arguments.peer_starts, best_known)}", flush=True)
    print(f"{found} of {len(picked) * arguments.seeds} fits came within {NEAR} of the best known objective")

    for problem, starts, options, goal in [] if arguments.words else TIMED:
        timing = fit(arguments, problem, starts, 1, options)
        print(f"{problem}, {starts} starts {options}: {timing} (goal {goal})", flush=True)


if __name__ == "__main__":
    main()
