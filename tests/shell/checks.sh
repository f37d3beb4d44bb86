# What the shell tests share. Each runs from the project's root, with BUILD set, and works in
# $scratch. A case is a function that `check` runs in a folder of its own, under `set -e`.
root=$PWD
build=$(cd "${BUILD:-build}" && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+rwx "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM
passed=0 failed=0

check() {
    for name in "$@"; do
        # $CASES, if it is set, names the only ones to run.
        case " ${CASES:-$name} " in *[[:space:]]"$name"[[:space:]]*) ;; *) continue ;; esac
        mkdir "$scratch/$name"
        (
            set -e
            cd "$scratch/$name"
            "$name"
        ) >"$scratch/$name.log" 2>&1
        # An `if` around the case would switch `set -e` off inside it.
        case $? in
        0) passed=$((passed + 1)) ;;
        *)
            failed=$((failed + 1))
            echo "FAILED: $name"
            tail -n 40 "$scratch/$name.log" | sed 's/^/    /'
            ;;
        esac
    done
}

finish() {
    if [ "$failed" -gt 0 ]; then
        printf '  %-7s %s: %s of %s tests\n' FAIL "$0" "$failed" $((passed + failed))
        exit 1
    fi
    printf '  %-7s %s: %s tests passed\n' PASS "${0##*/}" "$passed"
}

fail() {
    echo "$*"
    exit 1
}

# exits STATUS COMMAND...: leaves what the command wrote in the files `out` and `err`.
exits() {
    wanted=$1
    shift
    status=0
    "$@" >out 2>err || status=$?
    [ "$status" = "$wanted" ] || fail "$* exited with $status, not $wanted: $(tail -n 30 out err)"
}

# holds FILE TEXT, and lacks FILE TEXT
holds() { grep -qF -e "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"; }
lacks() { if grep -qF -e "$2" "$1"; then fail "$1 holds '$2': $(grep -F -e "$2" "$1" | head)"; fi; }
absent() { [ ! -e "$1" ] || fail "$1 exists"; }

# make as a user would start it, with nothing inherited from the make that runs the tests.
fresh_make() { env -u MAKEFLAGS -u MAKELEVEL -u MFLAGS -u BUILD "$(command -v make)" "$@"; }
