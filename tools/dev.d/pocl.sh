# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Puts PoCL, the peer of offload-bench --kernels, in the user's cache.

pocl_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/pocl-7

# Debian 12's is too old, and those of later releases need a newer C library in the whole process.
fetch_pocl() {
  conda_prefix "$pocl_prefix" pocl-cpu=7.1 && return
  say "PoCL is left out: it needs micromamba, to fetch it from conda-forge"
  return 1
}
