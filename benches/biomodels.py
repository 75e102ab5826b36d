"""Compares Cytoforge's time courses of curated models with libRoadRunner's, or else COPASI's.

    python3 benches/biomodels.py --models DIR [NUMBER...]

The error is the largest difference in any column, as a fraction of that column's largest value.
"""

import argparse
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peers import copasi_course, roadrunner_course
from speed import ROOT

ALLOWED = 1e-4
# Spans that cover each model's dynamics and events. The others run to 100.
ENDS = {12: 1e3, 19: 60, 49: 3e3, 51: 20, 56: 300, 61: 10, 81: 50, 137: 60, 152: 1e3, 188: 2e4, 293: 1e3, 462: 1e5}
ENDS |= {478: 500, 488: 4e5, 504: 1e5, 628: 50, 806: 30, 901: 1e3}


def error_of(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> float:
    sizes = np.abs(theirs).max(axis=0) + 1e-9 * np.abs(theirs).max() + 1e-300
    return float((np.abs(ours - theirs) / sizes).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/cytoforge")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared/data/sbml/biomodels")
    parser.add_argument("numbers", type=int, nargs="*")
    arguments = parser.parse_args()
    unconfirmed = []
    for model in sorted(arguments.models.glob("BIOMD*.xml")):
        number = int(model.stem.removeprefix("BIOMD"))
        if arguments.numbers and number not in arguments.numbers:
            continue
        end = ENDS.get(number, 100)
        command = [arguments.binary, "run", model, "--end", str(end), "--rtol", "1e-9", "--atol", "1e-15"]
        table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        columns = table.partition("\n")[0].split(",")[1:]
        ours = np.loadtxt(io.StringIO(table), delimiter=",", skiprows=1)[:, 1:]
        findings = []
        for name, course in (("libRoadRunner", roadrunner_course), ("COPASI", copasi_course)):
            try:
                error = error_of(ours, np.array(course(model, end, columns)))
            except RuntimeError:
                findings.append(f"{name} refuses")
                continue
            findings.append(f"{name} {error:.0e}")
            if error <= ALLOWED:
                break
        else:
            unconfirmed.append(number)
        print(f"BIOMD {number} to {end:g}: {'; '.join(findings)}", flush=True)
    # These have a delay and a fast reaction, which neither peer simulates.
    if set(unconfirmed) - {24, 137}:
        sys.exit(f"confirmed by neither: {unconfirmed}")


if __name__ == "__main__":
    main()
