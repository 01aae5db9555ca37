# shellcheck shell=bash
# Getting programs from Debian's packages and from conda-forge.

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Fails where there is no apt, or no way to become root.
install_packages() {
  local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  command -v apt-get >/dev/null && { ((EUID == 0)) || command -v sudo >/dev/null; } || return 1
  echo "Installing $* with apt-get" >&2
  # One list that cannot be fetched need not be the one that has these packages.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "$@" >&2
}

# need PROGRAM PACKAGE
need() {
  command -v "$1" >/dev/null || install_packages "$2" || fail "$1 is missing; install it (Debian's package is $2)"
}

need_rust() {
  [[ ! -x $HOME/.cargo/bin/cargo ]] || PATH=$PATH:$HOME/.cargo/bin
  command -v cargo >/dev/null || fail "cargo is missing; install Rust from https://rustup.rs"
  need cc build-essential
}

# from_conda_forge FOLDER ARGUMENT…: installs packages into a new folder.
from_conda_forge() {
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

# Cargo's output folder, as an absolute path.
target_folder() {
  local folder=${CARGO_TARGET_DIR:-target}
  mkdir -p "$folder" && (cd "$folder" && pwd)
}

# conda_forge_tool NAME: prints the path of that program, which is installed under target/ the first time.
conda_forge_tool() {
  local folder
  folder=$(target_folder)/tools/$1
  [[ -x $folder/bin/$1 ]] || { command -v micromamba >/dev/null && from_conda_forge "$folder" "$1"; } || return 1
  echo "$folder/bin/$1"
}

# python_tools NAME ARGUMENT…: installs packages from PyPI into an environment under target/tools, the first time.
python_tools() {
  local folder
  folder=$(target_folder)/tools/$1
  [[ ! -e $folder/installed ]] || return 0
  need python3 python3
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet "${@:2}"
  touch "$folder/installed"
}
