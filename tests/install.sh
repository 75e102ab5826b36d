#!/usr/bin/env bash
# Installs Cytoforge as users do, removes the source, and runs every example far from the checkout.
#
#   tests/install.sh [--debug] [--target-dir DIR] [WAY]...
#
#   crate      `cargo install` of what `cargo package` makes of the working tree
#   git        `cargo install` of HEAD from a file:// URL
#   wheel      `pip install` of what `maturin build` makes of the working tree, with no Rust on the PATH
#   sdist      `pip install` of what `maturin sdist` makes of it
#   pip-git    `pip install` of HEAD from a git+file:// URL
#
# The default is all. With --debug and the folder of an earlier build, little is compiled anew.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
# Cargo keeps its clone of a repository under that repository's name.
source=$scratch/cytoforge-install-$$
trap 'rm -rf "$scratch" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"${source##*/}"-*' EXIT
export CARGO_INCREMENTAL=0

target=$scratch/target options=(--locked --quiet) profile=release ways=()
while (($#)); do
    case $1 in
    --debug) options+=(--debug) profile=dev ;;
    --target-dir) target=$(realpath -m "$2") && shift ;;
    crate | git | wheel | sdist | pip-git) ways+=("$1") ;;
    *) echo "usage: $0 [--debug] [--target-dir DIR] [crate|git|wheel|sdist|pip-git]..." >&2 && exit 2 ;;
    esac
    shift
done
((${#ways[@]})) || ways=(crate git wheel sdist pip-git)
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

push_head() {
    git init --quiet --bare --initial-branch main "$source"
    git -C "$checkout" push --quiet "$source" HEAD:refs/heads/main
}

from_git() {
    push_head
    cargo install "${options[@]}" --root "$1" --git "file://$source" cytoforge
}

# The PATH without the folders that hold Rust.
path_without_rust() {
    local folders folder kept=()
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do
        [[ -x $folder/cargo || -x $folder/rustc ]] || kept+=("$folder")
    done
    (IFS=: && echo "${kept[*]}")
}

run_maturin() {
    if ! command -v maturin >/dev/null; then
        python3 -m venv "$scratch/tools"
        "$scratch/tools/bin/pip" install --quiet --disable-pip-version-check maturin
        PATH=$PATH:$scratch/tools/bin
    fi
    (cd "$checkout" && maturin "$@" --out "$source")
}

pip_install() {
    python3 -m venv "$1"
    CARGO_TARGET_DIR=$target MATURIN_PEP517_ARGS="--profile $profile" \
        "$1/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir "$2"
}

from_wheel() {
    run_maturin build --quiet --profile "$profile" --target-dir "$target"
    PATH=$(path_without_rust) pip_install "$1" "$source"/cytoforge-*-abi3-*.whl
}

from_sdist() {
    run_maturin sdist
    pip_install "$1" "$source"/cytoforge-*.tar.gz
}

from_pip-git() {
    push_head
    pip_install "$1" "git+file://$source"
}

# Runs each example as it suggests and writes its program out. A Python installation also runs it through `simulate`.
run_examples() {
    local names name model words
    names=$("$1" example | cut -d ' ' -f 1)
    [[ -n $names ]]
    for name in $names; do
        mkdir "$name"
        model=$("$1" example "$name" -o "$name" 2>said)
        read -ra words < <(sed -n 's/^try: cytoforge //p' said | tr -d "'")
        if ! "$1" "${words[@]}" >table 2>said || [[ ! -s table ]]; then
            cat said >&2
            echo "the example $name does not run" >&2
            exit 1
        fi
        "$1" generate "$model" -o "$name/program" >/dev/null
        if [[ -x ${1%/*}/python ]]; then
            "${1%/*}/python" "$checkout/tests/install_example.py" "${words[@]:1}"
        fi
    done
    echo "$(wc -w <<<"$names") examples ran"
}

for way in "${ways[@]}"; do
    mkdir -p "$scratch/$way/far"
    cd "$scratch/$way/far"
    "from_$way" "$scratch/$way"
    rm -rf "$source"
    echo "installed from $way"
    PATH=$(path_without_rust) run_examples "$scratch/$way/bin/cytoforge"
done
