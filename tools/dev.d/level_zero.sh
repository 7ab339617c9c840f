# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Puts Level Zero's headers, what its simulator runs on, and Intel's driver in the user's cache.

level_zero_cache=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/level_zero

has_level_zero_headers() {
  grep -qs 'ZE_API_VERSION_1_15 =' "$1/level_zero/ze_api.h"
}

# Those of Debian 12 and 13 are too old.
unpack_level_zero_headers() {
  suite_apt download libze-dev && dpkg-deb --extract libze-dev_*.deb . && has_level_zero_headers usr/include &&
    mv usr/include/level_zero "$1/"
}

# Prints the folder of level_zero/ze_api.h, or fails.
level_zero_headers() {
  local folder
  for folder in /usr/local/include /usr/include; do
    if has_level_zero_headers "$folder"; then echo "$folder" && return; fi
  done
  fetch_from_debian "the Level Zero headers" "$level_zero_cache/include" unpack_level_zero_headers unstable testing stable &&
    echo "$level_zero_cache/include"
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

unpack_intel_driver() {
  unpack_with_libraries "$1" libze-intel-gpu1 libigc2 libigdfcl2 libze1 linux-libc-dev && mkdir -p "$1/include/drm" &&
    mv usr/include/drm/{drm,xe_drm}.h "$1/include/drm/" || return
  # The real one needs that suite's other headers, and is only about displays.
  touch "$1/include/drm/drm_mode.h"
}

use_intel_driver() {
  if fetch_from_debian "Intel's GPU driver" "$level_zero_cache/intel" unpack_intel_driver unstable testing stable; then
    options+=("-DOFFLOAD_INTEL_DRIVER=$level_zero_cache/intel")
  else
    say "Intel's GPU driver could not be fetched, so the tests on it are left out"
  fi
}
