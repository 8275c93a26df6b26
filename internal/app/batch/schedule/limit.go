package schedule

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// A Limit is the memory that the process may use, and what says so.
type Limit struct {
	Bytes  int64
	Source string
}

// ErrMemory means that a job would not fit even if it ran alone.
var ErrMemory = errors.New("not enough memory")

// Check refuses a need that exceeds the limit.
func (l *Limit) Check(need int64) error {
	if need <= l.Bytes {
		return nil
	}
	return fmt.Errorf("%w: it needs up to %s, and %s allows %s", ErrMemory, humanize.IBytes(uint64(need)), l.Source, humanize.IBytes(uint64(l.Bytes)))
}

func (l *Limit) lower(bytes uint64, source string) {
	if bytes < uint64(l.Bytes) {
		*l = Limit{int64(bytes), source}
	}
}

// SystemLimit returns the tightest of GOMEMLIMIT, the control group's limit, ulimit's
// and the machine's memory. It also makes the garbage collector keep to it.
var SystemLimit = sync.OnceValue(func() Limit {
	l := Limit{debug.SetMemoryLimit(-1), "GOMEMLIMIT"}
	for source, provider := range map[string]memlimit.Provider{"the control group": memlimit.FromCgroup, "this machine": memlimit.FromSystem} {
		if bytes, err := provider(); err == nil { // most systems have no such limit
			l.lower(bytes/10*9, source)
		}
	}
	l.lowerToUlimit()
	const leastForTheRuntime = 32 << 20 // with less, the collector would never rest
	debug.SetMemoryLimit(max(l.Bytes, leastForTheRuntime))
	return l
})
