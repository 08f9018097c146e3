# Stops the learner's program, and all that it started, once this script's input ends. The grader
# holds that input, so this happens even if the grader is killed. The one line of input is the
# program's process group. The status is 3 if a process was found suspended.
read -r group
read -r _

# A process may leave the group, as `timeout` does, or outlive its parent. So look for the group,
# for the mark that the grader put into the program's environment, and for the children of either.
programs() {
    ps axeww -o pid= -o ppid= -o pgid= -o stat= -o command= | awk -v group="$group" -v id=$$ '
        $1 ~ /^[0-9]+$/ && $4 !~ /^Z/ {
            parent[$1] = $2
            state[$1] = $4
            if ($3 == group || index($0, "NDGRAD_WARDEN_" id "=")) found[$1] = 1
        }
        END {
            do {
                more = 0
                for (p in parent) if (!(p in found) && (parent[p] in found)) found[p] = more = 1
            } while (more)
            for (p in found) print p (state[p] ~ /^T/ ? " suspended" : "")
        }'
}

status=0
# One may start another between the search and the signal, so search again.
for _ in 1 2 3 4 5; do
    found=$(programs)
    [ -n "$found" ] || break
    for word in $found; do
        if [ "$word" = suspended ]; then status=3; else kill -s KILL "$word"; fi
    done
done
# This much needs no `ps`.
[ -z "$group" ] || kill -s KILL -- "-$group"
exit $status
