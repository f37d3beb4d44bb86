#!/bin/sh
# Shows that `flowbench check` keeps quiet about unchanged code on a busy machine, and catches small
# slowdowns. It works on copies, and runs from the project's root: `make check-sensitivity`.
set -eu
root=$PWD
flowbench=$(cd "${BUILD:-build}" && pwd)/flowbench
checks=${CHECKS:-100}
only=flow-stepped,flow,flow-native,lua54,luajit
work=$(mktemp -d)
busy=
trap 'if [ -n "$busy" ]; then kill "$busy"; fi; rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
cd "$work"
faults=0

quietly() { "$@" >out 2>&1 || { cat out >&2 && exit 2; }; }

# edit FILE SED_SCRIPT
edit() {
    sed "$2" "$1" >edited
    if cmp -s "$1" edited; then echo "the edit no longer applies to $1" >&2 && exit 2; fi
    cp edited "$1"
}

# count_alarms TITLE CHECKS OPTION...: each check from another folder, with another environment.
count_alarms() {
    title=$1 times=$2 alarms=0
    shift 2
    for number in $(seq "$times"); do
        place=scratch/$(seq -s '' "$((number % 40))")x
        mkdir -p "$place"
        TMPDIR=$work/$place PADDING=$(seq "$number") "$flowbench" check sway "$@" >out 2>&1 ||
            { alarms=$((alarms + 1)) && cat out; }
    done
    printf '%-46s %s false alarms in %s checks\n' "$title" "$alarms" "$times"
    faults=$((faults + alarms))
}

# expect_caught TITLE CONTENDER MEASURE [CAUSE]: as that regression, with the behaviour unchanged.
expect_caught() {
    status=0
    "$flowbench" check sway --only "$2" --baseline baseline.json --markdown found.md \
        >out 2>&1 || status=$?
    row=$(sed -n '/^### Regressed/,/^### /p' found.md | grep -F "| $2 | $3" || true)
    if [ "$status" = 1 ] && [ -n "$row" ] && ! grep -q 'Changed behaviour' found.md &&
        grep -qF -e "${4:-}" found.md; then
        echo "$row" | awk -F ' *[|] *' -v title="$1" \
            '{ printf "%-46s caught: %s, %s %s to %s (%s)\n", title, $4, $5, $6, $7, $8 }'
    else
        printf '%-46s MISSED\n' "$1"
        cat out
        faults=$((faults + 1))
    fi
    git checkout --quiet -- sway
}

# Each makes the one gust of a frame go round a needless loop so many times.
waste_in_graph() {
    edit sway/sway.flow 's/"out": "widen" },/"out": ["widen", "again"] },\
"again": { "type": "repeat", "count": '"$1"', "body": "waste" },\
"waste": { "type": "set_variable", "variable": "spare", "value": { "expr": "sin(spare) + 1" } },/'
}
waste_in_lua() {
    edit sway/sway.lua "s/gust = function(scene, self, force)/& for _ = 1, $1 do spare = sin(spare) + 1 end/
        s/^local sin, cos.*/& local spare = 0/"
}

instructions() {
    quietly "$flowbench" check sway --only "$1" --baseline baseline.json --threshold 1000 \
        --benchmark-json costs.json
    awk '/instructions"/ { found = 1 } found && /"value"/ { print $2; exit }' costs.json
}

# expect_percent_caught PERCENT CONTENDER WASTE CAUSE: with the longest loop that stays within that.
expect_percent_caught() {
    none=$(instructions "$2")
    $3 1
    one=$(instructions "$2")
    git checkout --quiet -- sway
    $3 101
    many=$(instructions "$2")
    git checkout --quiet -- sway
    $3 "$(awk "BEGIN { print 1 + int(($none * (1 + $1 / 100) - $one) * 100 / ($many - $one)) }")"
    expect_caught "$1% of needless work" "$2" instructions "$4"
}

cp -R "$root/bench/sensitivity/sway" .
git init --quiet
git add sway
git -c user.name=flowbench -c user.email=flowbench@localhost -c commit.gpgsign=false \
    commit --quiet --message 'Add the scenario'
quietly "$flowbench" baseline sway --only $only --baseline baseline.json

count_alarms "unchanged, against the baseline" "$checks" --baseline baseline.json --only flow,lua54,luajit
(while :; do :; done) &
busy=$!
count_alarms "unchanged, against a commit, by the clock too" "$((checks / 5))" --against HEAD \
    --only flow,lua54,luajit
kill "$busy"
busy=

for contender in flow-stepped flow flow-native; do
    expect_percent_caught 1 $contender waste_in_graph sway/waste
done
for contender in lua54 luajit; do
    expect_percent_caught 2 $contender waste_in_lua 'gust in sway.lua'
done
edit sway/sway.lua 's/gust = function(scene, self, force)/& local _ = {}/'
expect_caught "one new allocation a frame" lua54 allocations 'gust in sway.lua'

mkdir flow
(cd "$root" && cp -Rp Makefile mk flow lua_bindings bench scripts tools "$work/flow")
if [ "${BUILD:-build}" = build ]; then cp -RPp "$root/build" flow; fi # to compile less
edit flow/flow/abi/operations.h \
    's/^static inline double flow_sin_n(double a) {/& for (volatile int i = 0; i < 2; i++) {}/'
edit flow/lua_bindings/ffi/entry_points.c \
    's/^static int set(binding .*{/& for (volatile int i = 0; i < 2; i++) {}/'
quietly env -u MAKEFLAGS make -C flow -j"$(nproc)" BUILD=build bench-tools
flowbench=$work/flow/build/flowbench
expect_caught "a needless loop in a node function" flow-stepped instructions
expect_caught "a needless loop on the FFI path" luajit instructions

[ "$faults" = 0 ]
