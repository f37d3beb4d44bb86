#!/bin/sh
# Cross-compiles for macOS with zig, and reads what was linked. Usage: macos.sh aarch64|x86_64...
. tests/shell/checks.sh
zig=$(tools/find-program zig) || exit
lua54=$(pkg-config --cflags-only-I lua5.4 | sed 's/^-I//; s/ *$//')
luajit=$(pkg-config --cflags-only-I luajit | sed 's/^-I//; s/ *$//')

# Makes the programs ./cc, ./ar and ./ranlib for a processor.
toolchain() {
    # Debian's luaconf.h includes this, from among the system's own headers.
    : >lua5.4-deb-multiarch.h
    cat >cc <<SCRIPT
#!/bin/sh
# zig cannot link a bundle, as CMake's modules are, so it links a library.
for word; do
    shift
    if [ "\$word" = -bundle ]; then word=-shared; fi
    set -- "\$@" "\$word"
done
exec "$zig" cc -target $1-macos -g0 -fno-sanitize=all -I"$PWD" "\$@"
SCRIPT
    for tool in ar ranlib; do printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" $tool >$tool; done
    chmod +x cc ar ranlib
}

# Mach-O's magic, and the processor.
is_for() {
    processor=$1
    shift
    for file in "$@"; do
        [ "$(od -An -N8 -tx4 "$file" | xargs)" = "feedfacf $processor" ] || fail "$file is not for this Mac"
    done
}

# A module leaves Lua to the program that loads it, and needs no libflow beside it.
is_module() {
    llvm-nm --undefined-only "$1" >needed
    holds needed _lua_pushcclosure
    lacks needed _flow_
    llvm-nm --defined-only --extern-only "$1" >offered
    holds offered "_luaopen_$(basename "$1" .so)"
}

aarch64() {
    toolchain aarch64
    fresh_make -C "$root" BUILD="$PWD/out" CC="$PWD/cc" AR="$PWD/ar" CFLAGS=-O0 WERROR=1 PREFIX="$PWD/prefix" \
        LUA54_CFLAGS="-I$lua54" install-library "$PWD/out/lua5.4/flow.so" "$PWD/out/lua5.4/flow_attach.so"
    ./cc -Iprefix/include "$root/tests/compatibility/whole_api.c" -Lprefix/lib -lflow -o whole_api
    holds whole_api "$PWD/prefix/lib/$(readlink prefix/lib/libflow.dylib)"
    is_for 0100000c whole_api prefix/bin/flowc prefix/lib/libflow.dylib out/lua5.4/*.so
    for module in out/lua5.4/*.so; do is_module "$module"; done
}

x86_64() {
    toolchain x86_64
    cmake -S "$root" -B out -D CMAKE_SYSTEM_NAME=Darwin -D CMAKE_C_COMPILER="$PWD/cc" -D CMAKE_AR="$PWD/ar" \
        -D CMAKE_RANLIB="$PWD/ranlib" -D CMAKE_BUILD_TYPE=None -D CMAKE_C_FLAGS='-O0 -Wall -Werror' \
        -D FLOW_LUA=luajit -D FLOW_LUAJIT_INCLUDE_DIR="$luajit" -D FLOW_TESTS=ON -D FLOW_FLOWC="$build/flowc"
    fresh_make -C out
    is_for 01000007 out/whole_api out/game out/flowc out/luajit/*.so
    for module in out/luajit/*.so; do is_module "$module"; done
}

check "$@"
finish
