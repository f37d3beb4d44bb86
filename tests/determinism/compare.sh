#!/bin/sh
# Replays each scenario's recording in one build, in each executor, and compares with the main build's stepped run.
# Usage: compare.sh MAIN_BUILD_FOLDER COMPILER COMMAND...   COMPILER builds native code, unless it is `none`.
set -eu
build=$1 compiler=$2
shift 2

runs=0 wrong=0
for scenario in scripts/*/scenario.lua; do
    folder=$build/recordings/$(basename "${scenario%/*}")
    expected=$(cat "$folder/sums")
    # Compiling hundreds of graphs with every compiler would take minutes.
    native=native
    [ "$compiler" != none ] && [ "$(grep -c '^graph ' "$folder/recording")" -le 20 ] || native=''
    for executor in ${EXECUTORS:-default stepped batched portable} $native; do
        actual=$(CC=$compiler "$@" "$executor" <"$folder/recording" | tr -d '\r')
        runs=$((runs + 1))
        [ "$actual" != "$expected" ] || continue
        wrong=$((wrong + 1))
        printf '%s: %s %s\n  gave %s\n  not  %s\n' "${scenario%/*}" "$*" "$executor" "$actual" "$expected"
    done
done
[ "$wrong" = 0 ] && [ "$runs" -gt 0 ] || exit 1
printf '  %-7s %s: %s runs agree\n' PASS "$*" "$runs"
