# flowedit's flags and exit codes, as a case for tests/editor/server.sh.

flowedit_keeps_its_flags() {
    flowedit=$build/flowedit-bare
    for flag in -h --help --version; do
        exits 0 "$flowedit" $flag
        holds out flowedit
    done
    exits 2 "$flowedit" --no-such-flag .
    exits 2 "$flowedit" --no-open missing
    exits 2 "$flowedit"
    mkfifo said
    "$flowedit" --no-open --port 0 --page . . >said &
    read -r address <said
    kill $!
    wait $!
    echo "$address" | grep -x 'http://127\.0\.0\.1:[0-9]*/#token=[0-9a-f]*'
}

check flowedit_keeps_its_flags
