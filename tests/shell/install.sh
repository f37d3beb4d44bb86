#!/bin/sh
# Installs Flow as its users do, and uses it with the sources gone. Usage: install.sh CASE...
. tests/shell/checks.sh
version=$(sed -n 's/.*define FLOW_VERSION "\(.*\)"/\1/p' flow/include/flow/base.h)
unset FLOW_CACHE LUA_CPATH LUA_PATH
export XDG_CACHE_HOME="$scratch/cache"
# Each case builds the same sources, which ccache then compiles once.
export PATH="/usr/lib/ccache:$PATH" CCACHE_DIR="$scratch/ccache"

unpack() {
    tar -xzf "$build/flow-$version.tar.gz"
    mv "flow-$version" sources
    reuse_native_code
}

# The scenarios' native code is named by a hash of its inputs, so this saves time and hides nothing.
reuse_native_code() {
    [ -d "$build/bench/built" ] || return 0
    mkdir -p sources/build/bench
    cp -R "$build/bench/built" sources/build/bench/
}

# module_works VM FOLDER
module_works() {
    cp -R "$root/tests/compatibility/scenario" "bells-$1"
    LUA_CPATH="$2/?.so" "$1" - "bells-$1/bell.flow" <<'LUA'
local flow = require "flow"
local scene = flow.scene()
scene:bind("chime", function() end)
scene:prefab("bell", { behaviours = { assert(flow.load(..., { executor = "native" })) } })
local bell = scene:spawn("bell")
scene:send(bell, "ring", 3)
assert(scene:get(bell, "strokes") == 3)
LUA
}

# Installs from ./sources into a prefix whose name has a space, then removes the sources.
install_and_use() {
    prefix="$PWD/my prefix"
    fresh_make -C sources -j2 CFLAGS=-O0 PREFIX="$prefix" install
    cp -R sources/tests/compatibility elsewhere
    rm -rf sources
    cd elsewhere

    for program in flowc flowbench; do
        exits 0 "$prefix/bin/$program" --version
        holds out "$version"
        exits 0 "$prefix/bin/$program" --help
    done

    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
    [ "$(pkg-config --modversion flow)" = "$version" ]
    eval "cc whole_api.c $(pkg-config --cflags --libs flow) -o shared"
    readelf -d shared | grep -q 'NEEDED.*libflow\.so\.[0-9]'
    LD_LIBRARY_PATH="$prefix/lib" ./shared graph/chest.flow

    module_works lua5.4 "$prefix/lib/lua/5.4"
    module_works luajit "$prefix/lib/lua/5.1"

    exits 0 "$prefix/bin/flowbench" list
    for scenario in "$root"/scripts/*/scenario.lua; do holds out "$(basename "$(dirname "$scenario")")"; done
    exits 0 env PATH="$prefix/bin:$PATH" flowbench run footsteps --quick --out results
    holds results/results.json '"flow-native"'
    exits 0 "$prefix/bin/flowbench" verify scenario
}

archive() {
    unpack
    fresh_make -C sources -j2 CFLAGS=-O0 DESTDIR="$PWD/stage" PREFIX=/usr install
    holds stage/usr/lib/pkgconfig/flow.pc 'libdir=/usr/lib'
    lacks stage/usr/lib/pkgconfig/flow.pc stage
    cp -R sources/scripts/examples/embedded example
    PATH="$PWD/stage/usr/bin:$PATH" PKG_CONFIG_SYSROOT_DIR="$PWD/stage" \
        PKG_CONFIG_PATH="$PWD/stage/usr/lib/pkgconfig" fresh_make -C example
    example/game
    echo "another package's" >stage/usr/lib/libflower.a
    fresh_make -C sources CFLAGS=-O0 DESTDIR="$PWD/stage" PREFIX=/usr uninstall
    [ "$(find stage ! -type d -o -name '*flow*')" = stage/usr/lib/libflower.a ] || fail "$(find stage)"
    install_and_use
}

rocks() {
    unpack
    for lua in 5.4 5.1; do
        (cd sources && env -u MAKEFLAGS CFLAGS=-O0 luarocks --lua-version=$lua --tree=../tree make)
    done
    rm -rf sources
    module_works lua5.4 "$PWD/tree/lib/lua/5.4"
    module_works luajit "$PWD/tree/lib/lua/5.1"
    [ -d "tree/lib/luarocks/rocks-5.4/flow/$version-1" ] || fail "the rockspec is not for version $version"
}

check "$@"
finish
