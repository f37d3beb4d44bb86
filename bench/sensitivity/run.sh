#!/bin/sh
# Shows that `flowbench check` keeps quiet about unchanged code on a busy machine, and catches small
# slowdowns. It works on copies, and runs from the project's root: `make check-sensitivity`.
set -eu
root=$PWD
flowbench=$(cd "${BUILD:-build}" && pwd)/flowbench
checks=${CHECKS:-20}
only=flow-stepped,lua54,luajit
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

# count_alarms TITLE OPTION...
count_alarms() {
    title=$1 alarms=0
    shift
    for _ in $(seq "$checks"); do
        "$flowbench" check sway --only $only "$@" >out 2>&1 || { alarms=$((alarms + 1)) && cat out; }
    done
    printf '%-46s %s false alarms in %s checks\n' "$title" "$alarms" "$checks"
    faults=$((faults + alarms))
}

# expect_caught TITLE CONTENDER MEASURE: as that regression, and with the behaviour unchanged.
expect_caught() {
    status=0
    "$flowbench" check sway --only "$2" --baseline baseline.json --markdown found.md \
        >out 2>&1 || status=$?
    row=$(sed -n '/^### Regressed/,/^### /p' found.md | grep -F "| $2 | $3" || true)
    if [ "$status" = 1 ] && [ -n "$row" ] && ! grep -q 'Changed behaviour' found.md; then
        echo "$row" | awk -F ' *[|] *' -v title="$1" \
            '{ printf "%-46s caught: %s, %s %s to %s (%s)\n", title, $4, $5, $6, $7, $8 }'
    else
        printf '%-46s MISSED\n' "$1"
        cat out
        faults=$((faults + 1))
    fi
    git checkout --quiet -- sway
}

cp -R "$root/bench/sensitivity/sway" .
git init --quiet
git add sway
git -c user.name=flowbench -c user.email=flowbench@localhost -c commit.gpgsign=false \
    commit --quiet --message 'Add the scenario'
quietly "$flowbench" baseline sway --only $only --baseline baseline.json

(while :; do :; done) &
busy=$!
count_alarms "unchanged, against the baseline" --baseline baseline.json
count_alarms "unchanged, against a commit, by the clock too" --against HEAD
kill "$busy"
busy=

edit sway/sway.flow 's/"out": "lean" },/"out": ["lean", "waste"] },\
"waste": { "type": "set_variable", "variable": "spare", "value": { "expr": "self.reach * 2" } },/'
expect_caught "a needless node in a graph" flow-stepped instructions

edit sway/sway.lua 's/^    scene:set(self, "phase", phase)/& local _ = phase * 2 + phase * 3 - 1/'
expect_caught "a needless sum in a Lua script" lua54 instructions

edit sway/sway.lua 's/gust = function(scene, self, force)/& local _ = {}/'
expect_caught "one new allocation a frame" lua54 allocations

mkdir flow
(cd "$root" && cp -Rp Makefile mk flow lua_bindings bench scripts tools "$work/flow")
if [ "${BUILD:-build}" = build ]; then cp -RPp "$root/build" flow; fi # to compile less
edit flow/flow/abi/operations.h \
    's/^static inline double flow_sin_n(double a) {/& for (volatile int i = 0; i < 2; i++) {}/'
quietly env -u MAKEFLAGS make -C flow -j"$(nproc)" BUILD=build bench-tools
flowbench=$work/flow/build/flowbench
expect_caught "a needless loop in a node function" flow-stepped instructions

[ "$faults" = 0 ]
