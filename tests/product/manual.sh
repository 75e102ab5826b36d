# shellcheck shell=bash
# Precedes each block of commands in the manual. These are the only commands that are not run as they stand.
set -euo pipefail

# What stands before --help is parsed by the real command line, which refuses unknown options and wrong values.
parse() { "$BINARY" "$@" --help >/dev/null; }

cytoforge() {
    case " $* " in
    " watch "* | *" --view "*) parse "$@" ;;                 # goes on until Ctrl-C
    " submit "*" --dry-run "*) "$BINARY" "$@" ;;
    " submit "*) parse "$@" ;;                               # needs Slurm
    *" --device gpu "* | *" --gpus "*) parse "$@" ;;         # needs a GPU
    *" --ptx "*) if $HAS_NVRTC; then "$BINARY" "$@"; else parse "$@"; fi ;;
    *) "$BINARY" "$@" ;;
    esac
}

# Building, testing and installing are what .ci/run and tests/install.sh do.
cargo() {
    [[ $1 == run ]] || return 0
    while [[ $1 != -- ]]; do shift; done
    cytoforge "${@:2}"
}

# These need a network, a cluster, or minutes on a quiet machine.
pip() { :; }
ssh() { :; }
python3() { [[ -f $REPOSITORY/$1 ]]; }
