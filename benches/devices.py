"""Checks `--device auto`: times jobs of several sizes on both devices, and shows which it takes.

    cargo build --release
    python3 benches/devices.py [WORD]

WORD picks the jobs that hold it. Times are of the whole command, with its program already compiled.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from examples import ROOT, output_of

# Each is an example with its settings, and then the options of `run`.
JOBS = [
    *(f"gene-expression | --method ssa --end 200 --runs {runs}" for runs in (100, 10_000, 200_000)),
    *(f"toggle-switch | --end 200 --steps 1 --sweep dose=0:50:{sets}" for sets in (100, 10_000, 1_000_000)),
    *(f"circles agents={agents} | --steps 100" for agents in (1000, 8000, 64_000)),
    *(f"two-valleys | --steps 100 --runs {runs} --select Lynx{{*}}" for runs in (100, 10_000, 200_000)),
    *(f"sat-random variables={n} clauses=85 | --method hybrid" for n in (20, 42, 47)),
    *(f"sat-random variables={n} clauses=85 | --method stepwise" for n in (12, 20, 23)),
    *(f"snp-sort n={n} | --runs {runs}" for n, runs in ((20, 1), (500, 1), (100, 5000))),
    *(f"snp-subset-sum n={n} | --method explore" for n in (8, 17, 22)),
]


def command_of(binary: Path, job: str, folder: str) -> list[str]:
    """Writes the job's model, which must stay in one place: a function file is compiled with its path."""
    example, options = job.split("|")
    model = output_of([str(binary), "example", *example.split(), "-o", tempfile.mkdtemp(dir=folder)]).strip()
    return [str(binary), "run", model, *options.split(), "--seed", "1", "-o", os.devnull]


def run(command: list[str], device: str) -> tuple[float, str]:
    """The seconds that a job takes, and the device that takes it."""
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder, "summary.json")
        started = time.perf_counter()
        output_of([*command, "--device", device, "--summary", str(summary)])
        return time.perf_counter() - started, json.loads(summary.read_text())["device"]


def compare(jobs: dict[str, list[str]]) -> None:
    # These runs compile, so that the timed ones need not.
    with ThreadPoolExecutor(8) as pool:
        warming = [pool.submit(run, command, device) for command in jobs.values() for device in ("cpu", "gpu")]
        for future in warming:
            future.result()
    for job, command in jobs.items():
        seconds = {device: run(command, device)[0] for device in ("cpu", "gpu")}
        taken = run(command, "auto")[1]
        lost = seconds[taken] - min(seconds.values())
        times = f"CPU {seconds['cpu']:.2f} s, GPU {seconds['gpu']:.2f} s"
        print(f"{job}: {times}; auto takes the {taken.upper()}, and loses {lost:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    arguments = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            compare({job: command_of(arguments.binary, job, folder) for job in JOBS if arguments.word in job})
    except subprocess.CalledProcessError as failure:
        raise SystemExit(failure.stderr) from failure


if __name__ == "__main__":
    main()
