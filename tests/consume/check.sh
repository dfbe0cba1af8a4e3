#!/usr/bin/env bash
# Builds and runs a program in each way to consume Tenon.
# $1 is the dependency prefix, and $2 one that has Eigen 3.4.
set -euo pipefail
deps=$1
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
restore() { [[ ! -d $deps.hidden ]] || mv "$deps.hidden" "$deps"; }
trap 'restore; rm -rf "$scratch"' EXIT

# A copy of the working tree, as a repository that can later be deleted.
source=$scratch/source
mkdir "$source"
git -C "$here/../.." ls-files -z --cached --others --exclude-standard |
  tar -C "$here/../.." --null --ignore-failed-read -T - -c | tar -C "$source" -x
git -C "$source" init --quiet --initial-branch=main
git -C "$source" add --all
git -C "$source" -c user.name=check -c user.email=check@invalid commit --quiet --message=Copy
cd "$scratch"

# These builds prove how Tenon is found and linked, so they skip what optimisation they can.
export CCACHE_BASEDIR=$scratch
building=(-DCMAKE_PREFIX_PATH="$deps" -DCMAKE_BUILD_TYPE=None -DTENON_KERNEL_OPTIMIZATION=-O1)
if command -v ccache >/dev/null; then building+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi

# expect PATTERN PROGRAM [ARGS]
expect() { "${@:2}" | grep -x "$1 1024"; }
# consume BUILD_DIR CMAKE_ARGS...
consume() {
  cmake -S "$here" -B "$@" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null
  cmake --build "$1" >/dev/null
  expect '.*' "$1/consumer" x.npz
}
# check_no_leaks BUILD_DIR
check_no_leaks() {
  if grep '"command".*consumer.dir' "$1/compile_commands.json" | grep -E ' -(W|f|m|O|D)'; then exit 1; fi
  ctest --test-dir "$1" -N | grep -q 'Total Tests: 0'
  cmake --install "$1" --prefix leaked >/dev/null
  [[ ! -e leaked ]]
}

echo "FetchContent and add_subdirectory"
consume host "${building[@]}" -DTENON_URL="file://$source"
check_no_leaks host
# The same sources in the same place, so that the objects are cached.
mv host/_deps/tenon-src copy
rm -r host
mkdir -p host/_deps
mv copy host/_deps/tenon-src
consume host "${building[@]}" -DTENON_FOLDER="$scratch/host/_deps/tenon-src"
check_no_leaks host

echo "Installing static and shared, and packing"
for shared in OFF ON; do
  cmake -S source -B build "${building[@]}" -DTENON_BUNDLE_FROM="$deps" -DBUILD_SHARED_LIBS=$shared >/dev/null
  cmake --build build >/dev/null
  cmake --install build --prefix first >/dev/null
  mv first "shared-$shared"
done
cpack --config build/CPackConfig.cmake -B packed >/dev/null
mkdir unpacked
tar -C unpacked --strip-components=1 -xf packed/tenon-*.tar.gz
rm -rf source build host

echo "find_package and pkg-config, with the checkout gone and the dependencies hidden"
mv "$deps" "$deps.hidden"
for prefix in shared-OFF shared-ON unpacked; do
  consume "with-$prefix" -DCMAKE_PREFIX_PATH="$scratch/$prefix" -DHOST_EIGEN="$2/include/eigen3"
  expect 3.4 "with-$prefix/eigen_host"
  # shellcheck disable=SC2046  # the flags are meant to split into words
  g++ -std=c++23 "$here/main.cpp" -o by-pkg-config \
    $(PKG_CONFIG_PATH=$(dirname "$(find "$scratch/$prefix" -name tenon.pc)") pkg-config --cflags --libs tenon)
  expect '.*' ./by-pkg-config x.npz
done
restore

# header_only NAME COMPILER INCLUDE_DIR FLAGS...
header_only() {
  "$2" -std=c++23 -Wall -Wextra -Werror -I"$3" -isystem "$deps/include" -isystem "$deps/include/eigen3" \
    "$here/main.cpp" "$here/implementation.cpp" "${@:4}" -o "$1"
}
echo "Header-only, from the checkout with no flags and from the install with AVX2 and libzip"
header_only plain g++ "$here/../../include" &
header_only wide clang++-22 shared-OFF/include -O2 -march=x86-64-v3 \
  -DTENON_WITH_LIBZIP "$deps/lib/libzip.so" -Wl,-rpath,"$deps/lib"
wait $!
expect baseline ./plain x.safetensors
expect avx2 ./wide x.npz
