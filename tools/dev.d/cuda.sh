# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Finds cuda.h, ptxas and nvcc, or puts them in the user's cache. Nothing here needs a GPU or changes the system.

cuda_cache=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/cuda

is_toolkit() {
  [ -f "$1/include/cuda.h" ] && [ -x "$1/bin/ptxas" ]
}

fetch_cuda_from_conda() {
  local target
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
    cuda-nvcc-impl cuda-version=13.0 >&2 || return
  target=$(echo "$1"/targets/*-linux)
  mkdir -p "$1/include"
  ln -sfn "$target"/include/* "$1/include/"
}

# Debian 12's own toolkit is too old, so this unpacks Debian 13's.
fetch_cuda_from_debian() (
  local work=$1/download package
  trap 'rm -rf "$work"' EXIT
  enter_suite "$work" trixie non-free || return
  say "downloading about 1 GB; with micromamba installed it would be a tenth"
  suite_apt download nvidia-cuda-toolkit nvidia-cuda-dev || return
  dpkg-deb --extract nvidia-cuda-toolkit_*.deb . || return
  dpkg-deb --fsys-tarfile nvidia-cuda-dev_*.deb | tar --extract ./usr/include || return

  # Into NVIDIA's layout.
  package=usr/lib/nvidia-cuda-toolkit
  mkdir -p "$1"/{bin,nvvm}
  mv usr/include "$1/" && mv "$package/libdevice" "$1/nvvm/" && mv usr/bin/{ptxas,fatbinary,cudafe++,nvlink} "$1/bin/" &&
    mv "$package"/bin/{nvcc,cicc,crt} "$1/bin/" || return
  cat >"$1/bin/nvcc.profile" <<'PROFILE'
NVVMIR_LIBRARY_DIR = $(_HERE_)/../nvvm/libdevice
PATH += $(_HERE_):
INCLUDES += "-I$(_HERE_)/../include"
PROFILE
)

# Prints the toolkit's folder, or fails.
find_cuda() {
  local folder
  for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda "$cuda_cache"; do
    if [ -n "$folder" ] && is_toolkit "$folder" && [ ! -e "$folder.incomplete" ]; then
      echo "$folder"
      return
    fi
  done
  return 1
}

fetch_cuda() {
  local source
  mkdir -p "$(dirname "$cuda_cache")"
  for source in conda:micromamba debian:apt-get; do
    command -v "${source#*:}" >/dev/null || continue
    say "fetching NVIDIA's CUDA compiler and headers (under NVIDIA's licence) into $cuda_cache"
    touch "$cuda_cache.incomplete"
    rm -rf "$cuda_cache"
    if "fetch_cuda_from_${source%:*}" "$cuda_cache" && is_toolkit "$cuda_cache"; then
      rm "$cuda_cache.incomplete"
      return
    fi
  done
  return 1
}
