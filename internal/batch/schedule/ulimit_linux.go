package schedule

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// lowerToUlimit allows for what is mapped already, and for a heap that never gives addresses back.
func (l *Limit) lowerToUlimit() {
	for resource, flag := range map[int]string{unix.RLIMIT_AS: "-v", unix.RLIMIT_DATA: "-d"} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
			continue
		}
		var pages, data, other uint64
		statm, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as mapped
		if _, _ = fmt.Sscan(string(statm), &pages, &other, &other, &other, &other, &data); resource == unix.RLIMIT_DATA {
			pages = data
		}
		l.lower((limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())))/3*2, "ulimit "+flag)
	}
}
