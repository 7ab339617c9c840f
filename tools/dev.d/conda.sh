# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Installs what Debian lacks from conda-forge, where the user has micromamba.

# conda_prefix FOLDER PACKAGE...
# Makes FOLDER a prefix with those packages, unless it already is. A prefix cannot be moved, so a stamp marks it whole.
conda_prefix() {
  local stamp=$1/liboffload-packages
  [ "$(cat "$stamp" 2>/dev/null)" != "${*:2}" ] || return 0
  command -v micromamba >/dev/null || return
  say "fetching ${*:2} from conda-forge into $1"
  rm -rf "$1" && mkdir -p "$(dirname "$1")" || return
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2 || return
  echo "${*:2}" >"$stamp"
}
