# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Finds ROCr's headers and library, or puts them in the user's cache.

rocr_cache=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/rocr

has_rocr() {
  [ -f "$1/include/hsa/hsa_ext_amd.h" ]
}

has_amd_gpu() {
  [ -e /dev/kfd ] || [ -e /dev/dxg ]
}

# That of Debian 12, since later ones need a newer C library. It is not installed, where it could hide the user's own.
unpack_rocr() (
  local work=$rocr_cache/debian.partial package
  trap 'rm -rf "$work"' EXIT
  rm -rf "$work"
  say "fetching ROCr 5.2 from Debian into $rocr_cache; with micromamba installed it would be 6.3"
  enter_suite "$work" bookworm main && suite_apt download libhsa-runtime-dev libhsa-runtime64-1 libhsakmt1 || return
  for package in *.deb; do
    dpkg-deb --extract "$package" . || return
  done
  mv usr "$rocr_cache/debian"
)

# Prints the prefix of the ROCr that the simulator is known to work with, or fails.
fetch_rocr() {
  if conda_prefix "$rocr_cache/conda" rocr-runtime=6.3.3; then
    echo "$rocr_cache/conda"
  elif command -v apt-get >/dev/null && { has_rocr "$rocr_cache/debian" || unpack_rocr; }; then
    install_packages libdrm-amdgpu1 libnuma1 libelf1 && echo "$rocr_cache/debian"
  else
    return 1
  fi
}

installed_rocr() {
  local folder
  for folder in "${ROCM_PATH:-}" /opt/rocm /usr; do
    if [ -n "$folder" ] && has_rocr "$folder"; then echo "$folder" && return; fi
  done
  return 1
}

# use_amdgpu FIRST SECOND: takes the ROCr that the first of those two functions finds, or else the second.
use_amdgpu() {
  local prefix
  if prefix=$("$1" || "$2"); then
    options+=("-DOFFLOAD_HSA_INCLUDE_DIR=$prefix/include")
  else
    say "no ROCr could be found or fetched; set ROCM_PATH to build the AMDGPU backend"
  fi
}

unpack_rocr_7() {
  printf 'Package: libhsa-runtime64-1\nPin: version 7.*\nPin-Priority: 990\n' >preferences
  unpack_with_libraries "$1" libhsa-runtime64-1 &&
    dpkg --compare-versions "$(dpkg-deb --field cache/archives/libhsa-runtime64-1_*.deb Version)" ge 7
}

use_rocr_7() {
  if fetch_from_debian "ROCr 7" "$rocr_cache/7" unpack_rocr_7 experimental testing stable; then
    options+=("-DOFFLOAD_ROCR_7=$rocr_cache/7")
  else
    say "ROCr 7 could not be fetched, so the tests on it are left out"
  fi
}
