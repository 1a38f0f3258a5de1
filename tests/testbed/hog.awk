#!/bin/awk -f
# hog MIB [HOLD_SECONDS [MIB_PER_SECOND]]: take that much anonymous memory, and keep it for a while.
# In awk, so that no compiler is needed and the memory belongs to the one process that the kernel then kills.

function now(    line) {
    getline line < "/proc/uptime"
    close("/proc/uptime")
    sub(/ .*/, "", line)
    return line + 0
}

# The child lets go of our output, so that a pipe ends as soon as we are killed.
function rest(seconds) {
    system("exec sleep " sprintf("%.3f", seconds) " >/dev/null 2>&1")
}

BEGIN {
    if (ARGV[1] !~ /^[0-9]+$/) {
        print "usage: hog MIB [HOLD_SECONDS [MIB_PER_SECOND]]" > "/dev/stderr"
        exit 2
    }
    mib = ARGV[1] + 0; hold = ARGV[2] + 0; rate = ARGV[3] + 0

    # A quarter of a MiB, less room for malloc's header. Each assignment below copies it.
    block = "x"
    while (length(block) < 262144) block = block block
    block = substr(block, 129)

    started = now()
    for (taken = 1; taken <= mib; taken++) {
        for (quarter = 0; quarter < 4; quarter++) held[taken, quarter] = block
        if (rate > 0 && (ahead = started + taken / rate - now()) > 0.03) rest(ahead)
    }
    printf "held %d MiB\n", mib
    fflush()
    if (hold > 0) rest(hold)
    exit 0
}
