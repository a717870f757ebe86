# shellcheck shell=bash
# Runs a command, and checks its exit status and what it printed. The first check that fails ends the test.

fail() {
    printf 'FAILED: %s\ncommand: %s\n' "$1" "${last_command:-}"
    tail -n 100 stdout stderr
    exit 1
}

# exits STATUS COMMAND... leaves the command's output in the files stdout and stderr.
exits() {
    local status=0
    last_command=${*:2}
    "${@:2}" </dev/null >stdout 2>stderr || status=$?
    ((status == $1)) || fail "the exit status is $status and not $1"
}

# has FILE PATTERN... wants a line to match each extended regular expression.
has() {
    local pattern
    for pattern in "${@:2}"; do
        grep -Eq -e "$pattern" "$1" || fail "no line of $1 matches: $pattern"
    done
}

lacks() {
    ! grep -Eq -e "$2" "$1" || fail "a line of $1 matches: $2"
}

# is FILE LINE... wants exactly these lines.
is() {
    [[ $(<"$1") == "$(printf '%s\n' "${@:2}")" ]] || fail "$1 should be: ${*:2}"
}

# signalled SIGNAL STATUS COMMAND... signals the command once it has printed "ready", and leaves its input open until it
# prints a line that matches $until, or else ends.
signalled() {
    local status=0 line pid from to
    last_command=${*:3}
    : >stdout
    # A background job would otherwise start with INT and QUIT ignored.
    coproc { exec env --default-signal "${@:3}" 2>stderr; }
    pid=$COPROC_PID
    exec {from}<&"${COPROC[0]}"
    to=${COPROC[1]}
    while IFS= read -r line <&"$from"; do
        printf '%s\n' "$line" >>stdout
        if [[ $line == ready ]]; then kill -s "$1" "$pid"; fi
        if [[ -n ${until:-} && $line =~ $until ]]; then exec {to}>&-; fi
    done
    wait "$pid" || status=$?
    ((status == $2)) || fail "the exit status is $status and not $2"
}
