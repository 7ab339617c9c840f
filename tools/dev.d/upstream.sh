# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Unpacks the liboffload of LLVM 23 from a newer Debian, with every library that it needs, the C library included.
# Its script `run` starts a program on those libraries.

upstream_23=${build:?}/upstream/llvm-23

unpack_upstream_23() {
  local llvm=usr/lib/llvm-23
  unpack_with_libraries "$1" liboffload-23 || return
  suite_apt download liboffload-23-dev && dpkg-deb --extract liboffload-23-dev_*.deb . || return
  move_libraries "$1" "$llvm/lib" || return
  mkdir "$1/bin" && mv "$llvm/include" "$1/" && mv "$llvm/bin/llvm-offload-device-info" "$1/bin/" || return
  cat >"$1/run" <<'SCRIPT'
#!/bin/sh
libraries=$(cd "$(dirname "$0")/lib" && pwd)
exec "$libraries"/ld-linux*.so.* --library-path "${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries" "$@"
SCRIPT
  chmod +x "$1/run" && "$1/run" "$1/bin/llvm-offload-device-info" >/dev/null
}

fetch_upstream_23() {
  fetch_from_debian "the liboffload of LLVM 23" "$upstream_23" unpack_upstream_23 unstable testing stable
}
