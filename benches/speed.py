"""Prints Cytoforge's speed on the SBML benchmark cases, beside the peers that are installed.

    cargo build --release
    pip install -r benches/requirements.txt    # optional: the peers
    python3 benches/speed.py --models DIR

DIR holds models 12, 19, 91 and 634 from BioModels, named like BIOMD0000000091.xml.
"""

import argparse
import importlib.util
import json
import os
import resource
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Case:
    title: str
    model: int
    options: str
    goal: str
    # Whether the figure is a time; otherwise it is events or solves a second.
    timed: bool = False
    seeds: int = 3
    # Simulated time of each run of a peer, if peers take part.
    peer_end: float = 0
    method: str = "ssa"


ONE_CORE = "--device cpu --threads 1"
REPRESSILATOR = "--end 1000 --sweep KM=20:80"
MAPK = "--end 60 --sweep k1=0.002:0.004"
CASES = [
    Case("262,144 runs to 2.5 s", 91, "--device gpu --runs 262144 --end 2.5", "5e10"),
    Case("262,144 runs to 20,000 s", 634, "--device gpu --runs 262144 --end 20000", "4e9"),
    Case("128 runs to 100 s", 91, "--device gpu --runs 128 --end 100 --dt 0.1", "2.5 s", timed=True),
    Case("128 runs to 100,000 s", 634, "--device gpu --runs 128 --end 100000 --dt 900", "10 s", timed=True, seeds=5),
    Case("one core, 64 runs to 10 s", 91, f"{ONE_CORE} --runs 64 --end 10", "1.5x rebop", peer_end=10),
    Case("one core, 500 runs to 20,000 s", 634, f"{ONE_CORE} --runs 500 --end 20000", "3x COPASI", peer_end=20000),
    Case("262,144 sets", 12, f"--device gpu {REPRESSILATOR}:262144 --select PX", "5e6", method="ode"),
    Case("16,384 sets", 19, f"--device gpu {MAPK}:16384 --select x1", "2e4", method="ode"),
    Case("one core", 12, f"{ONE_CORE} {REPRESSILATOR}:4096 --select PX", "5x", peer_end=1000, method="ode"),
    Case("one core", 19, f"{ONE_CORE} {MAPK}:128 --select x1", "1x", peer_end=60, method="ode"),
]


def measure(binary: Path, model: Path, case: Case, seed: int) -> tuple[float, str]:
    """One figure, and the device that gave it."""
    with tempfile.TemporaryDirectory() as folder:
        summary_file = Path(folder) / "summary.json"
        command = [str(binary), "run", str(model), "--method", case.method, "--seed", str(seed), *case.options.split()]
        subprocess.run([*command, "--summary", str(summary_file), "-o", os.devnull], check=True, capture_output=True)
        summary = json.loads(summary_file.read_text())
    seconds: float = summary["seconds"]["simulate"]
    work = summary["result"]["events" if case.method == "ssa" else "solves"]
    return (seconds if case.timed else work / seconds), summary["device_name"]


def compare_with_peers(model: Path, case: Case, ours: float, seconds: float) -> None:
    if importlib.util.find_spec("libsbml") is None:
        print("    peers: not installed")
        return
    import peers

    if case.method == "ode":
        rate = peers.work_a_second(peers.libroadrunner_ode(model, case.peer_end, case.options.split()[-1]), seconds)
        print(f"    libRoadRunner: {rate:.2e} solves/s; Cytoforge is {ours / rate:.1f}x", flush=True)
        return
    for name, module, prepare in peers.ALL:
        if importlib.util.find_spec(module) is None:
            print(f"    {name}: not installed")
            continue
        rate = peers.work_a_second(prepare(peers.with_counter(model), case.peer_end), seconds)
        print(f"    {name}: {rate:.2e} events/s; Cytoforge is {ours / rate:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/data/sbml/biomodels")
    parser.add_argument("--peer-seconds", type=float, default=5, help="how long each peer runs")
    arguments = parser.parse_args()
    doctor = subprocess.run([arguments.binary, "doctor"], check=False, capture_output=True, text=True).stdout

    for case in CASES:
        title = f"{case.method.upper()}, BIOMD {case.model}, {case.title}"
        if "--device gpu" in case.options and "can run on the GPU" not in doctor:
            print(f"{title}: skipped, no usable GPU")
            continue
        model = arguments.models / f"BIOMD{case.model:010}.xml"
        results = [measure(arguments.binary, model, case, seed) for seed in range(1, case.seeds + 1)]
        figures = [figure for figure, _ in results]
        median = statistics.median(figures)
        form, unit = ("{:.2f}", "s") if case.timed else ("{:.2e}", "events/s" if case.method == "ssa" else "solves/s")
        spread = f"{form.format(min(figures))} to {form.format(max(figures))}"
        print(f"{title}: {form.format(median)} {unit} ({spread}; goal {case.goal}) on {results[0][1]}", flush=True)
        if case.peer_end:
            compare_with_peers(model, case, median, arguments.peer_seconds)
    print(f"Most host memory of any run: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()
