"""Times the agent models and the P systems on their benchmark cases.

    cargo build --release
    python3 benches/examples.py [--device cpu] [--vulture FILE] [WORD]

WORD picks the cases whose titles hold it. FILE is abcd-gpu's bv_model_bwmc12.pli.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Case:
    title: str
    # The example and its settings. Without one it is the bearded vulture.
    example: str
    options: str
    # In milliseconds on an H100: the goal, and another tool's time.
    goal: float
    peer: str
    # The figure is the time divided by this.
    steps: int = 1


def agents(title: str, example: str, goal: float, peer: float, steps: int = 200) -> Case:
    return Case(f"{title}, a step", example, f"--steps {steps}", goal, f"FLAME GPU 2: {peer}", steps)


RANDOM = "pdp-random blocks=10000 objects=5000 environments=20"
FIRST_STEP = "--steps 1 --runs 50 --select o1"
SPECIES = ",".join(f"X{{{species},*}}" for species in range(1, 8))
SMALL_PLATE = "keratinocyte cells=20 wound=50 resolutions=10"
PLATE_RUNS = "--runs 200 --steps 100 --every 50 --select tick,stem,sum(cell.x)"
FORMULA = "sat-random clauses=85 literals=256"
CASES = [
    agents("Circles, 1,048,576", "circles agents=1048576", 1.2, 1.95),
    agents("Circles, 16,384", "circles agents=16384", 0.15, 0.296),
    agents("Circles by brute force, 131,072", "circles agents=131072 messages=brute", 36, 45.2, steps=20),
    agents("Boids, 1,048,576", "boids agents=1048576", 0.6, 0.929),
    Case("Circles, 500 runs of 256", "circles agents=256", "--runs 500 --steps 100", 100, "in turn: 3,100"),
    Case("Keratinocytes with a step function, 200 runs of 20", SMALL_PLATE, PLATE_RUNS, 800, "in turn: 2,400"),
    Case("PDP Test A", f"{RANDOM} size=3", FIRST_STEP, 3, "ABCD-GPU: 8.9"),
    Case("PDP Test B", f"{RANDOM} size=6", FIRST_STEP, 8, "ABCD-GPU: 26.0"),
    Case("PDP bearded vulture", "", f"--steps 42 --every 3 --runs 10000 --select {SPECIES}", 10, "ABCD-GPU: 22.8"),
    Case("SAT hybrid, n = 36", f"{FORMULA} variables=36", "", 10, "PCUDASAT: 232 at n = 26"),
    Case("SAT stepwise, n = 22", f"{FORMULA} variables=22", "--method stepwise", 500, "PCUDASAT: 31"),
    Case("Active membranes, 5,000 runs of infection", "infection", "--runs 5000", 50, "in turn: 6,500"),
    Case("Spiking sorter of 500", "snp-sort n=500", "", 10, "sparse_snp: 102.9"),
    Case("Spiking bitonic network of 512", "snp-bitonic n=512", "", 15, "sparse_snp: 184.9"),
    Case("Spiking subset sum of 20", "snp-subset-sum n=20", "--method explore", 500, "GPUSnapse stops at 9"),
]


def output_of(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measure(case: Case, arguments: argparse.Namespace, folder: Path) -> str:
    binary, summary_file = str(arguments.binary), folder / "summary.json"
    model = str(arguments.vulture)
    if case.example:
        model = output_of([binary, "example", *case.example.split(), "-o", str(folder)]).strip()
    command = [binary, "run", model, *case.options.split(), "--device", arguments.device]
    figures = []
    for seed in range(1, arguments.seeds + 1):
        output_of([*command, "--seed", str(seed), "--summary", str(summary_file), "-o", os.devnull])
        summary = json.loads(summary_file.read_text())
        figures.append(1000 * summary["seconds"]["simulate"] / case.steps)
    spread = f"{min(figures):.3g} to {max(figures):.3g}"
    return f"{statistics.median(figures):.3g} ms ({spread}; goal {case.goal}; {case.peer}) on {summary['device_name']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--seeds", type=int, default=3)
    data = ROOT.parent / "shared/data"
    parser.add_argument("--vulture", type=Path, default=data / "psystems/probabilistic/bv_model_bwmc12.pli")
    arguments = parser.parse_args()
    for case in (case for case in CASES if arguments.word in case.title):
        with tempfile.TemporaryDirectory() as folder:
            try:
                print(f"{case.title}: {measure(case, arguments, Path(folder))}", flush=True)
            except subprocess.CalledProcessError as failure:
                print(f"{case.title}: failed\n{failure.stderr}", flush=True)


if __name__ == "__main__":
    main()
