#!/usr/bin/env bash
# run.sh BUILD_DIR SECONDS [PARSER...]: fuzzes the parsers side by side, starting from the tests' files.
set -euo pipefail
data=$(cd "$(dirname "$0")/../data" && pwd)
cd "$1/tests"
parsers=("${@:3}")
((${#parsers[@]} > 0)) || parsers=(npy safetensors index zip pickle legacy)

seed() { mkdir -p "corpus/$1" && cp "${@:2}" "corpus/$1"; }
seed npy "$data"/*.npy
seed safetensors "$data"/*.safetensors
seed index "$data"/*.json
seed legacy "$data"/legacy*.pt
seed zip "$data"/*.npz
mkdir -p corpus/pickle
for path in "$data"/*.pt; do
  name=$(basename "$path" .pt)
  [[ $name != legacy* ]] || continue
  seed zip "$path"
  # CMake does not extract a member without a CRC.
  [[ $name != no_crc ]] || continue
  mkdir -p extracted
  (cd extracted && cmake -E tar xf "$path")
  mv extracted/*/data.pkl "corpus/pickle/$name"
  rm -r extracted
done

for parser in "${parsers[@]}"; do
  [[ -d corpus/$parser ]] || { echo "run.sh: there is no parser named $parser" >&2 && exit 2; }
done
jobs=()
for parser in "${parsers[@]}"; do
  TENON_FUZZ=$parser ./fuzz "corpus/$parser" -max_total_time="$2" -rss_limit_mb=1024 -malloc_limit_mb=256 \
    -timeout=10 -entropic_scale_per_exec_time=1 -artifact_prefix="$parser-" 2>"$parser.log" &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
tail -v -n 1 "${parsers[@]/%/.log}"
exit $status
