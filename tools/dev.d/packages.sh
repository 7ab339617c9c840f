# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Installs the Debian packages that are missing, and downloads those of other Debian releases.

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
  [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "without apt, install the equivalents of these Debian packages yourself: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  say "installing ${missing[*]}"
  as_root apt-get -qq update >&2 || say "some package lists could not be updated; trying with the rest"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# enter_suite FOLDER SUITE COMPONENT
# Makes FOLDER the current one, and the home of an apt that knows only that suite and counts nothing as installed.
# Experimental is not whole, and comes with unstable.
enter_suite() {
  local archive suite suites=("$2")
  [ "$2" != experimental ] || suites+=(unstable)
  # shellcheck disable=SC2016 # The format is apt's.
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  [ -n "$archive" ] && mkdir -p "$1"/{lists/partial,cache,none} && cd "$1" || return
  touch status
  for suite in "${suites[@]}"; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $suite $3"
  done >sources.list
  suite_apt update
}

# Runs apt-get after enter_suite. It leaves the system alone.
suite_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none" \
    -o "Dir::Etc::Preferences=$PWD/preferences" -o "Dir::Etc::PreferencesParts=$PWD/none" \
    -o "Dir::State=$PWD" -o "Dir::State::Lists=$PWD/lists" \
    -o "Dir::State::Status=$PWD/status" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)" \
    -o Debug::NoLocking=true "$@" >&2
}

# unpack_with_libraries FOLDER PACKAGE...
# After enter_suite: unpacks the packages and all that they need there, and moves the libraries to FOLDER/lib. The C
# library is among them, so a program that is to use them must be started by its loader.
unpack_with_libraries() {
  local package
  # apt works out the libraries, whose names change over time.
  suite_apt install --download-only --no-install-recommends --yes "${@:2}" || return
  for package in cache/archives/*.deb; do
    dpkg-deb --extract "$package" . || return
  done
  move_libraries "$1" usr/lib/*-linux-gnu
}

# move_libraries FOLDER FROM: leaves out links that lead elsewhere, which would dangle.
move_libraries() {
  mkdir -p "$1/lib" && find "$2" -maxdepth 1 -name '*.so*' ! -lname '*/*' -exec mv --target-directory "$1/lib" {} +
}

# fetch_from_debian WHAT FOLDER UNPACK SUITE...
# Unless FOLDER exists, calls UNPACK FOLDER after enter_suite for each suite until one works. A package leaves unstable
# some day, and is then found in the releases.
fetch_from_debian() {
  local suite partial=$2.partial
  [ ! -d "$2" ] || return 0
  command -v apt-get >/dev/null || return
  for suite in "${@:4}"; do
    say "fetching $1 from Debian $suite into $2"
    rm -rf "$partial"
    if (enter_suite "$partial/download" "$suite" main && "$3" "$partial" "$suite"); then
      rm -rf "$partial/download"
      mv "$partial" "$2"
      return
    fi
  done
  rm -rf "$partial"
  return 1
}
