"""Times `cytoforge watch` from a save to the new table, for a small model of each family.

    cargo build --release
    python3 benches/edit_loop.py [--binary FILE] [--device cpu|gpu] [WORD]

WORD picks the cases whose titles hold it. "Edited" is the slower of two saves that need compiling, and "cached" the
median of three that undo one. In brackets is the processor time of all processes, which other load hardly changes.
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GOALS = (1.5, 0.4)


@dataclass(frozen=True)
class Case:
    title: str
    example: str
    options: str
    # The text that is edited, with a place for the number that it holds and then for two others.
    text: str
    numbers: tuple[float, float, float]
    # Beside the model. By default the model itself.
    file: str = ""


CASES = [
    Case("Reactions, ode", "toggle-switch", "--end 200", '"k_make" value="{}"', (40, 41, 42)),
    Case("Reactions, ssa", "enzyme", "--method ssa --end 100 --runs 100", '"k_cat" value="{}"', (0.4, 0.5, 0.6)),
    Case("Agents", "boids agents=1000", "--steps 20", "*velocity += {}f", (0.05, 0.06, 0.07), "functions.c"),
    Case("PDP", "two-valleys", "--steps 70 --every 7 --runs 10", "hareBreeds = {};", (0.5, 0.55, 0.6)),
    Case("Membranes", "infection", "", "protein*{}", (3, 4, 5)),
    Case("Spiking", "snp-generator", "--runs 100", '"to": "out", "weight": {}', (1, 2, 3)),
]


def processor_seconds(process: int) -> float:
    """Of a process, its children and those that have ended."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return 0.0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(processor_seconds(int(child)) for child in " ".join(lists).split())


def await_result(watch: "subprocess.Popen[str]") -> None:
    said = ""
    for line in watch.stderr or []:
        said += line
        if line.startswith("done in"):
            return
        if line.startswith("failed after"):
            break
    sys.exit(said)


def measure(case: Case, binary: Path, device: str, folder: str) -> tuple[float, list[tuple[float, float]]]:
    """The seconds to the first result, and for each save those on the clock and on the processors."""
    example = [str(binary), "example", *case.example.split(), "-o", folder]
    model = Path(subprocess.run(example, check=True, capture_output=True, text=True).stdout.strip())
    file = model.with_name(case.file or model.name)
    original, old = file.read_text(), case.text.format(case.numbers[0])
    if old not in original:
        sys.exit(f"{file.name} has no `{old}`")
    command = [str(binary), "watch", str(model), *case.options.split(), "--device", device, "-o", f"{folder}/t.csv"]
    environment = {**os.environ, "CYTOFORGE_CACHE": f"{folder}/cache", "CUDA_CACHE_DISABLE": "1", "NO_COLOR": "1"}
    started, saves = time.perf_counter(), []
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as watch:
        try:
            await_result(watch)
            first = time.perf_counter() - started
            for version in [1, 2, 1, 2, 1]:
                used, started = processor_seconds(watch.pid), time.perf_counter()
                file.write_text(original.replace(old, case.text.format(case.numbers[version])))
                await_result(watch)
                saves.append((time.perf_counter() - started, processor_seconds(watch.pid) - used))
        finally:
            watch.send_signal(signal.SIGINT)
    return first, saves


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    arguments = parser.parse_args()
    print(f"| Case | First result, s | Edited, s (goal {GOALS[0]}) | Cached, s (goal {GOALS[1]}) |")
    print("| --- | --- | --- | --- |")
    for case in CASES:
        if arguments.word.lower() in case.title.lower():
            with tempfile.TemporaryDirectory() as folder:
                first, saves = measure(case, arguments.binary.resolve(), arguments.device, folder)
            timings = [max(saves[:2]), [statistics.median(column) for column in zip(*saves[2:], strict=True)]]
            cells = " | ".join(f"{clock:.3f} ({used:.2f})" for clock, used in timings)
            print(f"| {case.title} | {first:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
