package schedule

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// threadBytes is the address space that the C library takes for each thread: a stack and an arena.
const threadBytes = (8 + 64) << 20

// lowerToUlimit allows for what is mapped already, for threads to come, and for a heap that never gives addresses back.
func (l *Limit) lowerToUlimit() {
	for resource, flag := range map[int]string{unix.RLIMIT_AS: "-v", unix.RLIMIT_DATA: "-d"} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
			continue
		}
		var pages, data, other uint64
		statm, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as mapped
		_, _ = fmt.Sscan(string(statm), &pages, &other, &other, &other, &other, &data)
		taken := data * uint64(os.Getpagesize())
		if resource == unix.RLIMIT_AS {
			taken = pages*uint64(os.Getpagesize()) + uint64(runtime.GOMAXPROCS(0)+2)*threadBytes
		}
		l.lower((limit.Cur-min(limit.Cur, taken))/3*2, "ulimit "+flag)
	}
}
