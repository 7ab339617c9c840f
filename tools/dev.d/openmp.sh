# shellcheck shell=bash
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Unpacks clang 19 and its OpenMP runtime, whose packages conflict with those of 22, and builds programs for NVIDIA GPUs.

upstream_19_root=${build:?}/upstream/llvm-19
upstream_19=$upstream_19_root/usr/lib/llvm-19
cuda_12=${XDG_CACHE_HOME:-$HOME/.cache}/liboffload/cuda-12

unpack_upstream_19() (
  local package
  mkdir -p "$1/download" && cd "$1/download" || return
  apt-get -qq -o "APT::Sandbox::User=$(id -un)" download clang-19 clang-tools-19 libclang-cpp19 \
    libclang-common-19-dev libomp-19-dev libomp5-19 >&2 || return
  for package in *.deb; do
    dpkg-deb --extract "$package" "$1" || return
  done
  cd "$1" && rm -r download && usr/lib/llvm-19/bin/clang --version >/dev/null
)

fetch_upstream_19() {
  local partial=$upstream_19_root.partial
  [ ! -d "$upstream_19_root" ] || return 0
  command -v apt-get >/dev/null && install_packages libllvm19 || return
  say "fetching clang 19 and its OpenMP runtime into $upstream_19_root"
  rm -rf "$partial"
  unpack_upstream_19 "$partial" && mv "$partial" "$upstream_19_root"
}

# build_openmp_for_gpu FOLDER
# Upstream's runtime refuses the cubins of CUDA 13, so these are CUDA 12's.
build_openmp_for_gpu() {
  local tests=${root:?}/unittests/openmp
  local clang=("$upstream_19/bin/clang" -O2 -gline-tables-only -fopenmp -fopenmp-version=51 -fopenmp-extensions
    -fno-exceptions --offload-arch=sm_90 -foffload-lto -nocudainc "--cuda-path=$cuda_12" -Wno-unknown-cuda-version
    "-L$upstream_19/lib" -DFOR_GPU)
  conda_prefix "$cuda_12" 'cuda-nvcc-tools=12.*' 'cuda-nvvm-tools=12.*' || return
  # clang takes a folder for a toolkit only if it has these.
  mkdir -p "$1" "$cuda_12"/{include,lib}
  "${clang[@]}" "$tests"/{Cases,Execution,Mapping,Processes,Routines,Structs,Threads}.c "$tests/Objects.cpp" -o "$1/cases"
  "${clang[@]}" -shared -fPIC "$tests/Library.c" -o "$1/library.so"
  "${clang[@]}" "$tests/Measure.c" -o "$1/measure"
  cp "$upstream_19/lib/libomp.so.5" "$tests/compare-on-gpu" "$1/"
}
