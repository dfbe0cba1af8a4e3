#!/usr/bin/env bash
# Runs every kernel on emulated CPUs that lack the wider tiers, where a leaked instruction faults.
set -euo pipefail
build=$1
# QEMU 7 reads past the operand of a scalar FMA, which OpenBLAS uses next to the tests' guard pages.
export OPENBLAS_CORETYPE=Nehalem
for pair in Nehalem:baseline Haswell:avx2; do
  echo "Emulating ${pair%:*}"
  output=$(qemu-x86_64 -cpu "${pair%:*}" "$build/tests/tenon_tests" --gtest_brief=1 \
    --gtest_filter='*EveryLayout*:Promotion.*:Rule[1-4].*:Matmul.*' 2>&1) || { echo "$output" && exit 1; }
  grep "tier: ${pair#*:}" <<<"$output"
  grep PASSED <<<"$output"
  qemu-x86_64 -cpu "${pair%:*}" "$build/tests/linalg/linalg_test" --gtest_brief=1 --gtest_filter='Linalg.*' 2>/dev/null |
    grep PASSED
done
