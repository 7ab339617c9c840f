# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Puts Level Zero's headers, and what its simulator runs on, in the user's cache.

level_zero_cache=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/level_zero

has_level_zero_headers() {
  grep -qs 'ZE_API_VERSION_1_15 =' "$1/level_zero/ze_api.h"
}

# Those of Debian 12 and 13 are too old.
unpack_level_zero_headers() (
  local work=$level_zero_cache/download
  trap 'rm -rf "$work"' EXIT
  rm -rf "$work" "$level_zero_cache/include"
  enter_suite "$work" "$1" main && suite_apt download libze-dev && dpkg-deb --extract libze-dev_*.deb . &&
    has_level_zero_headers usr/include && mv usr/include "$level_zero_cache/"
)

# Prints the folder of level_zero/ze_api.h, or fails.
level_zero_headers() {
  local folder suite
  for folder in /usr/local/include /usr/include "$level_zero_cache/include"; do
    if has_level_zero_headers "$folder"; then echo "$folder" && return; fi
  done
  command -v apt-get >/dev/null || return
  for suite in unstable testing stable; do
    say "fetching the Level Zero headers from Debian $suite into $level_zero_cache"
    if unpack_level_zero_headers "$suite"; then echo "$level_zero_cache/include" && return; fi
  done
  return 1
}

has_intel_gpu() {
  grep -qs 0x8086 /sys/class/drm/renderD*/device/vendor || [ -e /dev/dxg ]
}

use_level_zero() {
  local headers
  install_packages spirv-headers
  if headers=$(level_zero_headers); then
    options+=("-DOFFLOAD_LEVEL_ZERO_INCLUDE_DIR=$headers")
  else
    say "no recent Level Zero headers could be found or fetched, so that backend is left out"
  fi
}

use_level_zero_simulator() {
  if conda_prefix "$level_zero_cache/simulator" level-zero=1.33 spirv-tools=2024.3; then
    options+=("-DOFFLOAD_LEVEL_ZERO_RUNTIME=$level_zero_cache/simulator")
  else
    say "the Level Zero simulator is left out: it needs micromamba, to fetch the loader and SPIRV-Tools from conda-forge"
  fi
}
