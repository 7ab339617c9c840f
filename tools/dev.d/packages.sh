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
enter_suite() {
  local archive
  # shellcheck disable=SC2016 # The format is apt's.
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
  [ -n "$archive" ] && mkdir -p "$1"/{lists/partial,cache,none} && cd "$1" || return
  touch status
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive $2 $3" >sources.list
  suite_apt update
}

# Runs apt-get after enter_suite. It leaves the system alone.
suite_apt() {
  apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none" \
    -o "Dir::Etc::PreferencesParts=$PWD/none" -o "Dir::State=$PWD" -o "Dir::State::Lists=$PWD/lists" \
    -o "Dir::State::Status=$PWD/status" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)" \
    -o Debug::NoLocking=true "$@" >&2
}
