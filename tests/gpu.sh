#!/usr/bin/env bash
# Runs every GPU layout under compute-sanitizer. `cargo test` covers the results.
# Usage: tests/gpu.sh [the cytoforge binary] [a pattern for the examples to take]
# TOOLS names the sanitizer's tools, by default all four.
set -euo pipefail
binary=${1:-$(dirname "$0")/../target/release/cytoforge}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each is a model file or an example with its settings, and then the options of `run`, or of `fit` for a problem.
cases=(
    "keratinocyte resolutions=1 | --steps 60 --select mean(cell.x)"
    "circles agents=700 messages=brute | --steps 2"
    "life width=20 | --steps 2"
    "tumour | --steps 3 --set DIVISION=0.5"
    "keratinocyte cells=20 wound=50 resolutions=1 | --steps 9 --runs 2 --sweep CELLS=9:20:2 --select mean(cell.x),count(cell.x>99)"
    "boids agents=4400 density=100000000 | --steps 1 --runs 2"
    "two-valleys | --steps 14 --runs 6 --layout run"
    "two-valleys | --steps 14 --runs 3 --select Lynx{*} --layout environment"
    "two-valleys | --steps 14 --runs 40 --select n=Lynx{*}/2 --stop-when Lynx{*}>35 --at 7:Hare{*}=Hare{*}/2 --at 7:crosses=0"
    "two-valleys | --steps 14 --runs 5 --each --measure peak=max(Hare{*}) --layout environment"
    "circles agents=700 | --steps 2 --select count(circle.x>9) --at 1:circle=300"
    "snp-generator | --runs 200 --each --select n=2*out --at 3:n1=2 --steps 9 --save-state $scratch/spikes"
    "pdp-random blocks=1500 objects=700 environments=3 size=4 | --steps 2 --runs 2 --layout environment"
    "infection | --set generations=8 --set virions=300 --steps 14 --trace"
    "infection | --steps 9 --runs 3 --at 4:protein=protein/2 --save-state $scratch/cells"
    "infection | --runs 3000 --sweep virions=2:3:2 --stop-when signal>1"
    "infection | --set generations=11 --set virions=300 --steps 16 --runs 20"
    "life width=20 | --steps 2 --runs 2 --save-state $scratch/agents"
    "$(dirname "$0")/../fuzz/seeds/nested.pli | --trace"
    "$(dirname "$0")/../fuzz/seeds/nested.pli | --runs 20 --at 2:food=food/2"
    "sat-random variables=24 clauses=60 | --method hybrid"
    "sat-random variables=12 clauses=30 | --method stepwise"
    "snp-sort n=20 | --runs 3 --layout grid"
    "snp-generator | --runs 200"
    "snp-subset-sum n=6 | --method explore"
    "pharmacokinetics | --to CL,V,ka --at 0,4:gut=gut+100 --times 0..8/2,inf --sweep Q=5:6:20"
    "toggle-switch | --to A,B --end 200 --steps 4 --runs 3"
    "toggle-switch | --to A,B --end 200 --steps 4 --runs 3 --layout thread"
    "enzyme | --end 0.01 --steps 2 --layout thread --draw k_cat=lognormal(0,1) --sets 20000 --over-sets --quantiles 50"
    "toggle-switch | --end 200 --sweep k_decay=0.1:900:70:log --measure peak=max(A),share=auc(A/(A+B)),flip=first(B>A)"
    "antibiotic | --method ssa --end 6 --steps 3 --runs 70"
    "toggle-switch | --preequilibrate --times 0,100,inf --sweep k_make=10:50:70"
    "receptor | --starts 6 --max-iterations 2"
    "kinase-switch | --steady --all --set feedback=1.2 --sweep signal=0.2:0.7:70"
)
for way in "ssa thread" "ssa shared" "ssa warp" "tau thread" "tau shared" "tau warp" "rssa warp" "ode thread" "ode block"; do
    for table in "" --each; do
        cases+=("seasonal-epidemic | --method ${way% *} --layout ${way#* } --end 40 --steps 4 --runs 70 $table")
    done
done
# Measures, and runs that end early.
for way in "ssa thread" "ssa shared" "ssa warp" "tau thread" "rssa warp" "ode thread" "ode block"; do
    measures="peak=max(infected),days=auc(infected>20),load=auc(infected*beta),wave=first(infected>50)"
    cases+=("seasonal-epidemic | --method ${way% *} --layout ${way#* } --end 40 --runs 70 --measure $measures --stop-when infected>99")
done
# Changes and saved states.
epidemic=$("$binary" example seasonal-epidemic -o "$scratch" 2>/dev/null)
"$binary" run "$epidemic" --end 30 --save-state "$scratch/early" --device cpu -o /dev/null 2>/dev/null
for way in "ssa thread" "tau shared" "ssa warp" "rssa warp" "ode thread" "ode block"; do
    cases+=("seasonal-epidemic | --method ${way% *} --layout ${way#* } --end 40 --runs 70 --at 30..40/5:infected=infected+9 --state $scratch/early --save-state /dev/null")
done

# A network that is large enough for the rejection method, with a state that shared memory holds and one that it does not.
for species in 400 600; do
    awk -v n=$species 'BEGIN {
        print "begin parameters\n1 k 1e-6\nend parameters\nbegin species"
        for (i = 1; i <= n + 1; i++) print i, "X" i "()", (i <= n ? 100000 : 9)
        print "end species\nbegin reactions"
        for (i = 2; i <= n; i++) print 2 * i - 3, "1," i, "1," i % n + 1, "k\n" 2 * i - 2, i, i - 1, i % 9 ? "0.1" : "Sat 9 5"
        print 2 * n - 1, n + 1, 1, "2\nend reactions"
    }' >"$scratch/ring$species.net"
    cases+=("$scratch/ring$species.net | --method ssa --end 0.0001 --steps 2 --runs 5")
    cases+=("$scratch/ring$species.net | --method tau --end 0.3 --steps 2 --runs 2 --each")
done
cases+=("$scratch/ring400.net | --method rosenbrock --layout block --end 0.01 --steps 2 --rtol 1e-3 --sweep k=1e-6:2e-6:3")
# Stiff rings with poles, whose blocks factorise by straight-line code in several warps, and from tables.
for species in 24 74; do
    awk -v n=$species 'BEGIN {
        print "begin parameters\n1 k 1\nend parameters\nbegin species"
        for (i = 1; i <= n; i++) print i, "X" i "()", (i == 1)
        print "end species\nbegin reactions"
        split("1 7 16 " n / 2, hop)
        for (i = 1; i <= n; i++) for (j = 1; j <= 4; j++) {
            print 4 * i + j - 4, i, (i + hop[j] - 1) % n + 1, j == 4 ? "1e5" : j == 1 ? "Sat 9 5" : "k"
        }
        print "end reactions"
    }' >"$scratch/stiff$species.net"
    cases+=("$scratch/stiff$species.net | --layout block --end 0.1 --steps 2 --rtol 1e-3 --sweep k=1:2:40")
done

sanitize() {
    local example options model command=(run -o /dev/null) tool log
    read -ra example <<<"${1%|*}"
    read -ra options <<<"${1#*|}"
    model=${example[0]}
    [[ -f $model ]] || model=$("$binary" example "${example[@]}" -o "$(mktemp -dp "$scratch")" 2>/dev/null)
    [[ $model != *.yaml ]] || command=(fit -o "$(mktemp -dp "$scratch")")
    for tool in ${TOOLS:-memcheck racecheck initcheck synccheck}; do
        if ! log=$(timeout 300 compute-sanitizer --tool "$tool" --error-exitcode 9 \
            "$binary" "${command[@]}" "$model" "${options[@]}" --device gpu --seed 1 2>&1); then
            echo "$tool, $1: $log"
            return 1
        fi
        echo "$tool, $1: $(tail -n 1 <<<"$log")"
    done
}

jobs=()
for case in "${cases[@]}"; do
    [[ $case =~ ${2:-.} ]] || continue
    sanitize "$case" &
    jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status
