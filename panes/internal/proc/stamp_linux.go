package proc

import (
	"fmt"
	"hash/fnv"

	"golang.org/x/sys/unix"
)

// A stamp is a mark in a form that `env -i` cannot drop: the soft limit on file
// locks, which is inherited, which anyone may read, and which Linux has not
// enforced since 2.4. Its values are too large to be a limit that someone meant.
const leastStamp = 1 << 62

func stampFor(mark string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(mark))
	return leastStamp + hash.Sum64()%leastStamp
}

// stampOf returns a process's stamp, or 0.
func stampOf(pid int) uint64 {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Cur/leastStamp != 1 {
		return 0
	}
	return limit.Cur
}

// Stamp marks a process, and all that it starts from now on. Under a hard limit
// on file locks it does nothing, which leaves the mark in the environment.
func Stamp(pid int, mark string) { setLocks(pid, stampFor(mark)) }

// Unstamp takes any stamp off a process.
func Unstamp(pid int) {
	if stampOf(pid) != 0 {
		setLocks(pid, unix.RLIM_INFINITY)
	}
}

func setLocks(pid int, soft uint64) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil {
		limit.Cur = min(soft, limit.Max)
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil) // see Stamp
	}
}

// KillStamped returns a script for sh that kills what has a mark's stamp. It
// goes round again for the children that were being started meanwhile.
func KillStamped(mark string) string {
	return fmt.Sprintf(`cd /proc && for _ in 1 2 3; do
		for file in $(grep -ls '^Max file locks  *%d ' [0-9]*/limits); do kill -s KILL "${file%%/*}"; done
	done`, stampFor(mark))
}
