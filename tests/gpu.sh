#!/usr/bin/env bash
# Runs every GPU layout under compute-sanitizer. `cargo test` covers the results.
# Usage: tests/gpu.sh [the cytoforge binary] [further SBML models]
set -euo pipefail
root=$(dirname "$0")/..
binary=${1:-$root/target/release/cytoforge}

# A model that is too large for a layout is refused with status 2, which is no fault.
sanitize() {
    local log status=0
    log=$(timeout 300 compute-sanitizer --tool "$1" --error-exitcode 9 "$binary" run "${@:2}" --seed 1 -o /dev/null 2>&1) || status=$?
    if [[ $status == 2 && $log == *"does not suit"* ]]; then return; fi
    echo "$* $(tail -n 1 <<<"$log")"
    if [[ $status != 0 ]]; then echo "$log" && return 1; fi
}

jobs=()
for model in "$root/models/seasonal-epidemic.xml" "${@:2}"; do
    for way in "ssa thread" "ssa shared" "ssa warp" "tau thread" "tau shared" "tau warp" "ode thread"; do
        options=("$model" --method "${way% *}" --layout "${way#* }" --end "${END:-40}" --steps 4 --runs 70)
        (
            for tool in memcheck racecheck initcheck synccheck; do sanitize $tool "${options[@]}"; done
            sanitize memcheck "${options[@]}" --each
        ) &
        jobs+=($!)
    done
done
for job in "${jobs[@]}"; do wait "$job"; done
