#!/bin/sh
# tools/check-layers.lua, on a small tree that is sound until a case spoils it.
. tests/shell/checks.sh

tree() {
    mkdir -p flow/include flow/base flow/scene/query lua_bindings/api
    cat >layers.txt <<'TEXT'
flow/include:
flow/base: flow/include # a comment
flow/scene/query: flow/base
flow/scene: flow/scene/query
lua_bindings/api: flow/include
TEXT
    echo 'int update(void);' >flow/include/flow.h
    echo 'int low(void);' >flow/base/low.h
    echo 'int low(void) { return 1; }' >flow/base/low.c
    echo 'int find(void);' >flow/scene/query/find.h
    printf '%s\n' '#include "base/low.h"' 'int find(void) { return low(); }' >flow/scene/query/find.c
    echo 'typedef int scene;' >flow/scene/scene.h
    printf '%s\n' '#include "base/low.h"' '#include "query/find.h"' \
        'int update(void) { return low() + find(); }' >flow/scene/scene.c
    printf '%s\n' '#include <flow.h>' 'int bound(void) { return update(); }' >lua_bindings/api/bound.c
}

# layers STATUS: builds the tree and checks it.
layers() {
    status=$1
    set --
    for source in $(find flow lua_bindings -name '*.c'); do
        mkdir -p "obj/${source%/*}"
        ${CC:-cc} -Iflow -Iflow/include -c "$source" -o "obj/${source%.c}.o"
        set -- "$@" "obj/${source%.c}.o"
    done
    exits "$status" lua5.4 "$root/tools/check-layers.lua" layers.txt "$@"
}

a_folder_may_use_what_it_lists_and_what_those_may() {
    tree
    printf '%s\n' '/* Not this:' '#include "scene/scene.h"' '*/' >>flow/base/low.c
    layers 0
}

an_include_may_not_point_up_however_it_is_spelt() {
    tree
    printf '%s\n' '/* two' 'lines */' '#include "scene/scene.h"' '# include <scene/query/find.h>' >>flow/base/low.c
    echo '#include "../scene.h"' >>flow/scene/query/find.c
    layers 1
    holds err 'flow/base/low.c:4: includes flow/scene/scene.h, but flow/base may not use flow/scene (layers.txt:2)'
    holds err 'flow/base/low.c:5: includes flow/scene/query/find.h'
    holds err 'find.c:3: includes flow/scene/scene.h, but flow/scene/query may not use flow/scene (layers.txt:3)'
    holds err '3 faults'
}

a_reference_may_not_point_up_even_through_a_public_header() {
    tree
    printf '%s\n' '#include "flow.h"' 'int again(void) { return update(); }' >>flow/base/low.c
    layers 1
    holds err 'flow/base/low.c: refers to update of flow/scene/scene.c, but flow/base may not use flow/scene'
    holds err '1 fault '
}

the_bindings_may_refer_to_public_functions_alone() {
    tree
    echo 'int find(void); int peek(void) { return find(); }' >>lua_bindings/api/bound.c
    layers 1
    holds err 'bound.c: refers to find of flow/scene/query/find.c, but lua_bindings/api may not use flow/scene/query'
    holds err '1 fault '
}

the_declaration_may_have_no_cycle() {
    tree
    sed -i 's,^flow/base:,& flow/scene,' layers.txt
    layers 1
    holds err 'layers.txt:3: folders may form no cycle: flow/base -> flow/scene -> flow/scene/query -> flow/base'
}

the_declaration_names_every_folder_once_and_no_other() {
    tree
    mkdir flow/scene/live
    touch flow/scene/live/save.h
    printf '%s\n' 'flow/gone: flow/bsae' 'flow/base:' 'flow/scene flow/base' >>layers.txt
    layers 1
    holds err 'must be declared, and flow/scene/live is not'
    holds err 'layers.txt:6: flow/gone holds no sources'
    holds err 'layers.txt:6: flow/gone lists flow/bsae, which is not declared'
    holds err 'layers.txt:7: flow/base is already declared on line 2'
    holds err 'layers.txt:8: expected `FOLDER: FOLDER...`'
}

each_header_compiles_by_itself() {
    tree
    echo 'scene *tick(void);' >flow/scene/tick.h
    layers 1
    holds err 'flow/scene/tick.h: a header must compile by itself'
    holds err 'flow/scene/tick.h:1:'
}

all_headers_compile_together() {
    tree
    echo 'typedef float scene;' >flow/base/clash.h
    layers 1
    holds err 'all headers must compile together'
    holds err 'flow/base/clash.h:1:'
    lacks err 'by itself'
}

an_object_that_cannot_be_read_is_no_pass() {
    tree
    exits 1 lua5.4 "$root/tools/check-layers.lua" layers.txt obj/flow/base/low.o
    holds err 'obj/flow/base/low.o: nm cannot read it'
}

check a_folder_may_use_what_it_lists_and_what_those_may an_include_may_not_point_up_however_it_is_spelt \
    a_reference_may_not_point_up_even_through_a_public_header the_bindings_may_refer_to_public_functions_alone \
    the_declaration_may_have_no_cycle the_declaration_names_every_folder_once_and_no_other \
    each_header_compiles_by_itself all_headers_compile_together an_object_that_cannot_be_read_is_no_pass
finish
