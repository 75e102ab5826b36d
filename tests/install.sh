#!/usr/bin/env bash
# Installs Cytoforge as users do, removes the source, and runs every example far from the checkout.
#
#   tests/install.sh [--debug] [--target-dir DIR] [crate] [git]
#
# `crate` installs what `cargo package` makes of the working tree, and `git` installs HEAD from a file:// URL.
# The default is both. With --debug and the folder of an earlier build, little is compiled anew.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
# Cargo keeps its clone of a repository under that repository's name.
source=$scratch/cytoforge-install-$$
trap 'rm -rf "$scratch" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"${source##*/}"-*' EXIT
export CARGO_INCREMENTAL=0

target=$scratch/target options=(--locked --quiet) ways=()
while (($#)); do
    case $1 in
    --debug) options+=(--debug) ;;
    --target-dir) target=$(realpath -m "$2") && shift ;;
    crate | git) ways+=("$1") ;;
    *) echo "usage: $0 [--debug] [--target-dir DIR] [crate] [git]" >&2 && exit 2 ;;
    esac
    shift
done
((${#ways[@]})) || ways=(crate git)
options+=(--target-dir "$target")

from_crate() {
    cargo package --quiet --locked --no-verify --allow-dirty --manifest-path "$checkout/Cargo.toml" --target-dir "$scratch"
    local crate=("$scratch"/package/cytoforge-*.crate) bytes
    bytes=$(wc -c <"${crate[0]}")
    echo "the crate has $bytes bytes"
    ((bytes < 10000000))
    mkdir "$source"
    tar -xzf "${crate[0]}" -C "$source" --strip-components 1 --touch
    cargo install "${options[@]}" --root "$1" --path "$source"
}

from_git() {
    git init --quiet --bare --initial-branch main "$source"
    git -C "$checkout" push --quiet "$source" HEAD:refs/heads/main
    cargo install "${options[@]}" --root "$1" --git "file://$source" cytoforge
}

# Each as it suggests, and then its program is written out.
run_examples() {
    local names name model words
    names=$("$1" example | cut -d ' ' -f 1)
    [[ -n $names ]]
    for name in $names; do
        mkdir "$name"
        model=$("$1" example "$name" -o "$name" 2>said)
        read -ra words < <(sed -n 's/^try: cytoforge //p' said)
        if ! "$1" "${words[@]}" >table 2>said || [[ ! -s table ]]; then
            cat said >&2
            echo "the example $name does not run" >&2
            exit 1
        fi
        "$1" generate "$model" -o "$name/program" >/dev/null
    done
    echo "$(wc -w <<<"$names") examples ran"
}

for way in "${ways[@]}"; do
    mkdir -p "$scratch/$way/far"
    cd "$scratch/$way/far"
    "from_$way" "$scratch/$way"
    rm -rf "$source"
    echo "installed from $way"
    run_examples "$scratch/$way/bin/cytoforge"
done
