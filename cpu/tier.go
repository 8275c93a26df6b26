package cpu

import (
	"runtime"

	syscpu "golang.org/x/sys/cpu"

	"github.com/parallax/parallax/engine"
)

// A Tier is a set of instructions that kernels may use.
type Tier int

// The tiers. Each architecture's are slowest first.
const (
	Best   Tier = iota // the fastest that the CPU has
	Plain              // the reference: Go alone
	AVX2               // with BMI2 and POPCNT
	AVX512             // F, BW, DQ, VL, CD, VBMI and VNNI: Ice Lake, Zen 4 and later
	NEON               // ARMv8.0, so every arm64 CPU
)

func (t Tier) String() string { return [...]string{"best", "plain Go", "AVX2", "AVX-512", "NEON"}[t] }

// Tiers lists the tiers that this CPU runs, fastest first. GODEBUG=cpu.avx2=off
// and GODEBUG=cpu.avx512f=off remove one, and the purego build tag removes all but Plain.
func Tiers() []Tier {
	x := &syscpu.X86
	switch {
	case haveAssembly && runtime.GOARCH == "arm64":
		return []Tier{NEON, Plain}
	case !haveAssembly || !x.HasAVX2 || !x.HasBMI2 || !x.HasPOPCNT:
		return []Tier{Plain}
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512CD && x.HasAVX512VBMI && x.HasAVX512VNNI:
		return []Tier{AVX512, AVX2, Plain}
	}
	return []Tier{AVX2, Plain}
}

type kernelFunc func(*machine, engine.Job)

var (
	kernels      = map[string]*[NEON + 1]kernelFunc{}
	haveAssembly bool
)

// register makes run the kernel for jobs of type J on the tier, and on faster
// tiers that have none of their own.
func register[J engine.Job](tier Tier, run func(*machine, J)) {
	var job J
	if kernels[job.Kernel()] == nil {
		kernels[job.Kernel()] = new([NEON + 1]kernelFunc)
	}
	kernels[job.Kernel()][tier] = func(m *machine, job engine.Job) { run(m, job.(J)) }
	haveAssembly = haveAssembly || tier > Plain
}

func lookup(name string, tier Tier) kernelFunc {
	versions := kernels[name]
	for versions[tier] == nil {
		tier--
	}
	return versions[tier]
}

// registerParts is register for a kernel whose jobs have parts that threads can share.
func registerParts[J engine.Job](tier Tier, parts func(J) int, run func(m *machine, j J, part int)) {
	part := partOf(run)
	register(tier, func(m *machine, j J) { m.spread(j, parts(j), part) })
}

func partOf[J engine.Job](run func(m *machine, j J, part int)) partFunc {
	return func(m *machine, job engine.Job, i int) { run(m, job.(J), i) }
}
