# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Unpacks the liboffload of LLVM 23 from a newer Debian, with every library that it needs, the C library included.
# Its script `run` starts a program on those libraries.

upstream_23=${build:?}/upstream/llvm-23

# unpack_upstream_23 FOLDER SUITE
unpack_upstream_23() (
  local work=$1/download package libraries llvm=usr/lib/llvm-23
  trap 'rm -rf "$work"' EXIT
  enter_suite "$work" "$2" main || return
  # apt works out the libraries, whose names change over time.
  suite_apt install --download-only --no-install-recommends --yes liboffload-23 || return
  suite_apt download liboffload-23-dev || return
  for package in *.deb cache/archives/*.deb; do
    dpkg-deb --extract "$package" . || return
  done

  mkdir "$1"/{bin,lib}
  mv "$llvm/include" "$1/" && mv "$llvm/bin/llvm-offload-device-info" "$1/bin/" || return
  # Links that lead out of their folder would dangle.
  for libraries in usr/lib/*-linux-gnu "$llvm/lib"; do
    find "$libraries" -maxdepth 1 -name '*.so*' ! -lname '*/*' -exec mv --target-directory "$1/lib" {} + || return
  done
  cat >"$1/run" <<'SCRIPT'
#!/bin/sh
libraries=$(cd "$(dirname "$0")/lib" && pwd)
exec "$libraries"/ld-linux*.so.* --library-path "${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries" "$@"
SCRIPT
  chmod +x "$1/run" && "$1/run" "$1/bin/llvm-offload-device-info" >/dev/null
)

fetch_upstream_23() {
  local suite partial=$upstream_23.partial
  [ ! -d "$upstream_23" ] || return 0
  command -v apt-get >/dev/null || return
  # A package leaves unstable some day, and is then found in the releases.
  for suite in unstable testing stable; do
    say "fetching the liboffload of LLVM 23 from Debian $suite into $upstream_23"
    rm -rf "$partial"
    if unpack_upstream_23 "$partial" "$suite"; then
      mv "$partial" "$upstream_23"
      return
    fi
  done
  return 1
}
