# shellcheck shell=bash
# Getting programs from Debian's packages.

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Fails where there is no apt, or no way to become root.
install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  command -v apt-get >/dev/null || return 1
  if ((EUID != 0)); then
    command -v sudo >/dev/null || return 1
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing $* with apt-get" >&2
  "${as_root[@]}" apt-get update -qq >&2 && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2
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
