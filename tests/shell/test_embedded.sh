#!/bin/sh
# scripts/examples/embedded, and what the shared library exports.
. tests/shell/checks.sh

the_example_plays_with_no_compiler_linked() {
    cp "$root"/scripts/examples/embedded/* .
    fresh_make FLOWC="$build/flowc" FLOW_CFLAGS="-I$root/flow/include" LDFLAGS=-Wl,-Map=map \
        FLOW_LIBS="$build/libflow.a -lm -pthread" CFLAGS='-Wall -Wextra -Werror'
    rm turret.flow turret.flowb
    exits 0 ./game
    printf '%s\n' '0.0 s: shot at 50 m' '0.5 s: shot at 45 m' '1.0 s: shot at 40 m' \
        '3.0 s: shot at 20 m' '3.5 s: shot at 15 m' | diff - out

    nm game | awk '{ sub(/@.*/, "", $NF); print $NF }' >linked
    holds linked flow_graph_open
    nm -g --defined-only "$build"/obj/flow/compiler/*/*.o "$build"/obj/flow/codegen/c/*.o "$build"/obj/flow/driver/*.o |
        awk 'NF == 3 { print $3 }' >unwanted
    holds unwanted flow_graph_compile
    printf '%s\n' dlopen posix_spawnp fork >>unwanted
    if grep -Fx -f unwanted linked; then fail "the game links these"; fi
}

the_shared_library_exports_the_public_api_and_no_more() {
    echo '#include <flow.h>' | ${CC:-cc} -E -P -DFLOW_EXPORT -I"$root/flow/include" - | tr '\n' ' ' |
        grep -o 'visibility("default")))[^(]*' | sed 's/.*[ *]//' | sort >declared
    holds declared flow_update
    nm -D --defined-only "$build/libflow.so" | awk '{ print $3 }' | sort | diff declared -
    readelf -d "$build/libflow.so" | grep -q 'SONAME.*libflow\.so\.[0-9]*\]'
}

the_static_library_claims_only_names_that_begin_with_flow() {
    nm -g --defined-only "$build/libflow.a" | awk 'NF == 3 { print $3 }' >names
    holds names flow_update
    if grep -v '^flow_' names; then fail "these could clash with a game's"; fi
}

the_library_has_no_mutable_globals_and_never_prints_or_exits() {
    size -A "$build/libflow.a" | awk '/\(ex / { object = $1 } $1 ~ /^\.(data|bss|data\.rel|data\.rel\.local)$/ && $2 > 0 { print object, $1 }' >writable
    [ ! -s writable ] || fail "$(cat writable)"
    # A warning that has no log to go to is the one thing that it prints.
    if nm -A -u "$build/libflow.a" | grep -v ':unknown_names.o: .* stderr$' |
        grep -Ew 'U (abort|exit|printf|puts|perror|stdout|stderr|__assert_fail)'; then
        fail "the library uses these"
    fi
}

check the_example_plays_with_no_compiler_linked the_shared_library_exports_the_public_api_and_no_more \
    the_static_library_claims_only_names_that_begin_with_flow \
    the_library_has_no_mutable_globals_and_never_prints_or_exits
finish
