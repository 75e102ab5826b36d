"""Times measures beside the plain runs that they sum up, and a population of a million virtual patients.

    cargo build --release
    python3 benches/measures.py [--device cpu|gpu] [--scale FACTOR] [WORD]

WORD picks the jobs that hold it, and FACTOR multiplies their numbers of runs. Each command is run once to compile it, and
the best of the later runs counts. A plain run reports one column at two times, which is the least that it can.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from examples import ROOT, output_of

REPEATS = 3
PATIENTS = (
    "pharmacokinetics | --at 0..96/12:gut=gut+100 --end 120 --over-sets"
    " --draw CL=lognormal(1.386,0.3),V=lognormal(3.4,0.2),ka=lognormal(0,0.4) --sets {runs}"
)
INDUCTION = "toggle-switch | --end 200 --over-sets --draw dose=uniform(0,50) --sets {runs}"
GENE = "gene-expression | --end 200 --runs {runs} --method"

# An example with the options of `run`, the number of runs, the plain run's column, and the measures.
COSTS = [
    (PATIENTS, 1_000_000, "C", "peak=max(C),area=auc(C)"),
    (PATIENTS, 1_000_000, "C", "peak=max(C),tmax=argmax(C),area=auc(C),onset=first(C>3)"),
    (PATIENTS, 1_000_000, "C", "above=auc(C>3)"),
    (PATIENTS + " --layout block", 1_000_000, "C", "peak=max(C),area=auc(C)"),
    (INDUCTION, 1_000_000, "A", "peak=max(A),area=auc(A),flip=first(B>A)"),
    (INDUCTION, 1_000_000, "A", "share=auc(A/(A+B))"),
    (GENE + " ssa", 200_000, "protein", "peak=max(protein),area=auc(protein),passage=first(protein>=500)"),
    (GENE + " rssa", 10_000, "protein", "peak=max(protein),area=auc(protein),passage=first(protein>=500)"),
    (GENE + " tau", 200_000, "protein", "peak=max(protein),area=auc(protein)"),
]
# The whole commands that describe the population.
POPULATION = [
    "--measure peak=max(C),area=auc(C) --quantiles 5,50,95",
    "--select C --steps 120 --quantiles 5,50,95",
]


@dataclass
class Timing:
    command: float
    simulation: float
    megabytes: float


@dataclass
class Bench:
    binary: Path
    device: str
    folder: Path

    def time(self, job: str) -> Timing:
        example, options = job.split("|")
        place = self.folder / example.strip()
        if not place.exists():
            output_of([str(self.binary), "example", example.strip(), "-o", str(place)])
        summary = self.folder / "summary.json"
        command = [str(self.binary), "run", str(next(place.glob("*.xml"))), *shlex.split(options), "--seed", "1"]
        command += ["--device", self.device, "-o", os.devnull, "--summary", str(summary)]
        output_of(command)
        timings = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                usage = os.wait4(process.pid, 0)[2]
            seconds = time.perf_counter() - started
            simulation = json.loads(summary.read_text())["seconds"]["simulate"]
            timings.append(Timing(seconds, simulation, usage.ru_maxrss * 1024 / 1e6))
        return Timing(*(min(vars(timing)[name] for timing in timings) for name in vars(timings[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.binary, arguments.device, Path(folder))
        for options in POPULATION:
            job = f"{PATIENTS.format(runs=round(1e6 * arguments.scale))} {options}"
            if arguments.word in job:
                found = bench.time(job)
                print(f"{job}\n    {found.command:.2f} s in all, {found.megabytes:.0f} MB of host memory", flush=True)
        for pattern, runs, column, measures in COSTS:
            job = pattern.format(runs=round(runs * arguments.scale))
            if arguments.word not in f"{job} {measures}" or ("block" in job and arguments.device == "cpu"):
                continue
            plain = bench.time(f"{job} --select {column} --steps 1").simulation
            measured = bench.time(f"{job} --measure {measures}").simulation
            ratio = measured / plain
            print(f"{job}\n    {measures}: {measured:.3f} s, plain {plain:.3f} s, ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        raise SystemExit(failure.stderr) from failure
