// Package bench measures a machine: the plain reference, the tuned CPU and the
// GPU side by side, on the same images, within a budget of time. Every image
// that it times is verified. It also checks devices against the reference.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/gpu"
)

// DefaultTime is the default of Options.Time.
const DefaultTime = 40 * time.Second

// Options configure Run. The zero value measures the CPU on generated scenes.
type Options struct {
	// GPU, if not nil, is measured too.
	GPU engine.Engine
	// Threads bounds the tuned CPU's threads. 0 is every core.
	Threads int
	// Pairs replace the generated scenes.
	Pairs []Pair
	// Width and Height size the generated scenes. By default they are 320×240,
	// and for the joint scheme 88×72, as in its paper.
	Width, Height int
	// Schemes are those to measure; by default, both.
	Schemes []codec.Scheme
	// Efforts are those to measure the progressive scheme at; by default, all.
	// The plain reference and a software GPU run only the first.
	Efforts []codec.Effort
	// Time is the budget. A larger one buys larger batches and more repeats.
	Time time.Duration
	// Progress, if not nil, hears of each step as it starts.
	Progress func(step string)
}

// A subject is an engine under its role in the report.
type subject struct {
	role string
	// slow marks the engines that are there to be compared with, and are measured last.
	slow bool
	engine.Engine
}

// The roles.
const (
	rolePlain = "plain"
	roleCPU   = "cpu"
	roleGPU   = "gpu"
)

// A run is one call of Run.
type run struct {
	Options
	cpu        subject
	subjects   []subject
	contenders []*contender
	report     Report
}

// A step is a part of a run. It aims to end within its share of the time.
type step struct {
	name   string
	weight float64
	do     func(ctx context.Context, share time.Duration) error
}

// Run measures everything that fits the budget, and notes what did not. A wrong result is an error.
func Run(ctx context.Context, o Options) (*Report, error) {
	r := newRun(o)
	if err := r.perform(ctx, r.steps()); err != nil {
		return nil, err
	}
	r.report.sort()
	return &r.report, nil
}

func newRun(o Options) *run {
	o.Time = cmp.Or(o.Time, DefaultTime)
	if len(o.Schemes) == 0 {
		o.Schemes = []codec.Scheme{codec.Progressive, codec.Joint}
	}
	if len(o.Efforts) == 0 {
		o.Efforts = []codec.Effort{codec.Default, codec.Fast, codec.Best}
	}
	r := &run{Options: o, cpu: subject{roleCPU, false, cpu.New(cpu.Options{Threads: o.Threads})}}
	r.subjects = []subject{r.cpu, {rolePlain, true, cpu.New(cpu.Options{Threads: 1, Tier: cpu.Plain})}}
	if o.GPU != nil {
		device, single := o.GPU.(*gpu.Engine)
		r.subjects = append(r.subjects, subject{roleGPU, single && device.Device().Software, o.GPU})
	}
	r.report.System = fmt.Sprintf("%s/%s, %d cores, %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, s := range r.subjects {
		r.report.Engines = append(r.report.Engines, Engine{Role: s.role, Device: s.Name()})
	}
	return r
}

// steps puts the quick ones first, so that what they leave goes to the slow ones.
func (r *run) steps() []step {
	var workloads []*workload
	var preparing, quick, decoding, rest []step
	for _, scheme := range r.Schemes {
		efforts := r.Efforts
		if scheme == codec.Joint {
			efforts = []codec.Effort{codec.Default}
		}
		for i, effort := range efforts {
			w := r.newWorkload(scheme, effort)
			workloads, preparing = append(workloads, w), append(preparing, step{"preparing " + w.name(), 4, w.prepare})
			if i == 0 {
				encoding := w.encoding(r.cpu)
				encoding.effort = "" // the camera has none
				quick = append(quick, r.timing(encoding))
			}
			for _, s := range r.subjects {
				first, second := &decoding, &rest
				if !s.slow {
					first, second = &quick, &quick
				} else if i > 0 {
					continue
				}
				*first = append(*first, r.timing(w.decoding(s)))
				if w == workloads[0] {
					*first = append(*first, r.timing(propagation(s)))
					*second = append(*second, r.timing(w.matching(s)))
				}
				*second = append(*second, r.timing(w.packing(s)))
			}
		}
	}
	return slices.Concat(preparing, r.comparisonSteps(workloads), quick, []step{{"the code ladder", 1, r.measureLadder}}, decoding, rest)
}

func (r *run) perform(ctx context.Context, steps []step) error {
	const longestOverrun = 5 // times a step's share
	var skipped []string
	end, weight := time.Now().Add(r.Time), 0.0
	for _, s := range steps {
		weight += s.weight
	}
	for _, s := range steps {
		if r.Progress != nil {
			r.Progress(s.name)
		}
		left := time.Until(end)
		share := time.Duration(float64(left) * s.weight / weight)
		weight -= s.weight
		limited, cancel := context.WithTimeout(ctx, min(left, longestOverrun*share))
		err := s.do(limited, share)
		late := limited.Err() != nil
		cancel()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
		case late && !errors.Is(err, errWrong), errors.Is(err, errUnprepared):
			skipped = append(skipped, s.name)
		case errors.Is(err, engine.ErrTooLarge), errors.Is(err, errPeer):
			r.report.note("%s: %v", s.name, err)
		default:
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if len(skipped) > 0 {
		r.report.note("these did not fit the time budget of %v: %s", r.Time, strings.Join(skipped, ", "))
	}
	return nil
}
