#!/bin/sh
# Replays one scenario in each build that mk/portability.mk makes, and in each executor.
# Usage: compare.sh SCENARIO_FOLDER BUILD_FOLDER
set -eu
scenario=$1 build=$2
out=$build/recordings/${scenario##*/}
mkdir -p "$out"
LUA_CPATH="$build/lua5.4/?.so" lua5.4 tests/determinism/record.lua "$scenario" "$out"
expected=$("$build/replay" stepped <"$out/recording")

# Compiling hundreds of graphs with every compiler would take minutes.
native=native
[ "$(grep -c '^graph ' "$out/recording")" -le 20 ] || native=''

runs=0 wrong=0
# agrees COMPILER COMMAND...
agrees() {
    compiler=$1
    shift
    for executor in default stepped batched portable $native; do
        actual=$(CC=$compiler "$@" "$executor" <"$out/recording")
        runs=$((runs + 1))
        [ "$actual" != "$expected" ] || continue
        wrong=$((wrong + 1))
        printf '%s: %s %s\n  gave %s\n  not  %s\n' "$scenario" "$*" "$executor" "$actual" "$expected"
    done
}

agrees gcc "$build/replay"
agrees gcc "$build/gcc-O0/replay"
agrees clang "$build/clang-O0/replay"
agrees clang "$build/clang-O3/replay"
agrees aarch64-linux-gnu-gcc qemu-aarch64 -L /usr/aarch64-linux-gnu "$build/aarch64/replay"
[ "$wrong" = 0 ]
printf '  %-7s %s: %s runs agree\n' PASS "$scenario" "$runs"
