package shaders_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/testaid/enginetest"
	"github.com/parallax/parallax/internal/testaid/mirror"
)

// A trial is a program's memory with random contents, which real images never reach.
type trial struct {
	*rand.Rand
	engine.Layout
	writes map[engine.Addr][]int16
}

func (r *trial) between(low, high int) int32 { return int32(low + r.IntN(high-low+1)) }

// values allocates int16 from low to high, of which many are those two.
func (r *trial) values(count, low, high int) engine.Addr {
	at, data := r.Alloc(2*count+4*kernel.SpanShifts), make([]int16, (count+1)&^1)
	for i := range data {
		data[i] = int16(min(max(int(r.between(low-(high-low)/8, high+(high-low)/8)), low), high))
	}
	r.writes[at] = data
	return at
}

// plane is nearly flat, or of any contrast up to the full range.
func (r *trial) plane(g kernel.Grid) engine.Addr {
	reach := 1 << min(r.between(3, 18), 15)
	return r.values(g.PlaneBytes()/2, -reach, reach-1)
}

func (r *trial) grid() kernel.Grid {
	return kernel.Grid{Width: r.between(2, 1<<r.between(1, 8)), Height: r.between(2, 21), Level: r.between(0, 2)}
}

func (r *trial) reference(g kernel.Grid) kernel.Reference {
	width, height := kernel.Phases*(g.Width<<g.Level+8), g.Height<<g.Level+2
	return kernel.Reference{
		At: r.values(int(width*height), 0, 1<<r.between(6, 15)-1), Size: width * height, Stride: width, Origin: width, StepX: kernel.Phases, StepY: width,
	}
}

func (r *trial) field(g kernel.Grid) kernel.Field {
	f, reach := kernel.FieldOver(g, 0), 1<<r.between(2, 12)
	f.At = r.values(2*f.Blocks(), 0, 0)
	for i, data := 0, r.writes[f.At]; i < f.Blocks(); i++ {
		v := kernel.NewVector(int(r.between(-reach, reach)), int(r.between(-reach, reach))/4)
		data[2*i], data[2*i+1] = int16(v), int16(v>>16)
	}
	return f
}

func (r *trial) resample() engine.Job {
	j := &kernel.Resample{Width: r.between(1, 600), Height: r.between(1, 9)}
	reach, pixels := 1<<r.between(0, 12), int(j.Width*j.Height)
	for i := range j.Misalignment {
		j.Misalignment[i] = r.between(-reach, reach)
	}
	j.Exposure = kernel.Exposure{Gain: r.between(-reach, reach) / 4, Offset: r.between(-reach, reach) / 4}
	j.In, j.Out = r.values(pixels, 0, 1<<15-1), r.Alloc(2*kernel.Phases*pixels)
	return j
}

func (r *trial) track() engine.Job {
	g := r.grid()
	j := &kernel.Track{
		Grid: g, Samples: r.plane(g), Reference: r.reference(g), Previous: r.field([]kernel.Grid{g, g.Coarser()}[r.IntN(2)]),
		Out: kernel.FieldOver(g, 0), KeepCosts: 1, Spacing: r.between(1, 2), WindowSize: r.between(2, kernel.MaxWindow),
		KeepRises: r.between(0, 1), Probe: r.between(0, 1), Swept: r.between(0, 5), Turn: r.between(0, 3),
		Range: kernel.SpanGrid{FirstShift: 2 * r.between(-50, 9), Spans: r.between(1, 4), FirstRise: r.between(-2, 0), Rises: r.between(1, 3)},
	}
	for i := range j.Window {
		j.Window[i] = kernel.Tap{X: r.between(-3, 4), Y: r.between(-3, 4)}
	}
	j.Out.At, j.Costs = r.Alloc(4*j.Out.Blocks()), r.Alloc(4*j.Out.Blocks())
	return j
}

func (r *trial) warp() engine.Job {
	g := r.grid()
	return &kernel.Warp{
		Grid: g, Reference: r.reference(g), Field: r.field(g), Follow: r.between(0, kernel.FollowNothing), BetweenRows: r.between(0, 1), Out: r.Alloc(g.PlaneBytes()),
	}
}

func (r *trial) network() (n kernel.Network) {
	n.GroupCount, n.LayerCount = 2*r.between(1, kernel.MaxGroups/2), r.between(2, kernel.MaxLayers)
	for i := range n.GroupCount {
		taps := 2 * r.between(2, min(kernel.MaxTaps/2/int(n.GroupCount), 8))
		n.Groups[i] = kernel.TapGroup{Taps: taps, Subtract: r.between(0, 1), Centre: r.between(0, kernel.OnZero), Weight: r.between(0, 16)}
		n.TapCount += taps
	}
	n.Layers[0] = kernel.Layer{Inputs: 2 * r.between(1, int(n.TapCount)/2), Outputs: kernel.OutputGroup * r.between(1, 6)}
	units := n.FirstFeature() + n.Features()
	for l := int32(1); l < n.LayerCount; l++ {
		n.Layers[l] = kernel.Layer{Inputs: 2 * r.between(1, units/2), Outputs: kernel.OutputGroup * r.between(1, 8)}
		units += int(n.Layers[l].Outputs)
	}
	n.Layers[n.LayerCount-1].Outputs = n.Layers[0].Outputs + kernel.OutputGroup
	return n
}

func (r *trial) predict() engine.Job {
	j := &kernel.Predict{Grid: r.grid(), Lattice: r.between(1, 3), Half: r.half(), Depth: r.between(1, 16), Top: r.between(-1<<15, 1<<15-1), Network: r.network()}
	plane, reach := r.plane(j.Grid), 1<<r.between(8, 15)
	cell := func() int32 { return int32(j.Grid.Point(plane, int(r.between(-5, 5)), int(r.between(-5, 5)))) }
	for i := range j.Cells {
		j.Cells[i] = kernel.Cells{First: cell(), Second: cell()}
	}
	j.Weights = r.values(j.Network.Weights(), -reach, reach-1)
	for i := range j.Mixtures {
		j.Mixtures[i] = r.Alloc(2 * j.Grid.LatticeCells())
	}
	return j
}

// pass has several codewords however few its points.
func (r *trial) pass(g kernel.Grid) kernel.Pass {
	p := kernel.NewPass(g.Points(r.between(1, 3)))
	p.Codewords = 1 << r.between(0, 2)
	p.Columns = (int32(p.Pitch())*p.Down + kernel.Lanes*p.Codewords - 1) / (kernel.Lanes * p.Codewords)
	return p
}

func (r *trial) half() kernel.Half { return kernel.Half(r.between(0, int(kernel.SecondHalf))) }

func (r *trial) deal() engine.Job {
	g := r.grid()
	p := r.pass(g)
	return &kernel.Deal{Grid: g, Pass: p, Mixtures: [...]engine.Addr{r.plane(g), r.plane(g), r.plane(g), r.plane(g)}, Out: r.Alloc(p.Words() * kernel.ColumnMixtureBytes)}
}

func (r *trial) commit() engine.Job {
	g := r.grid()
	p := r.pass(g)
	return &kernel.Commit{Grid: g, Pass: p, Half: r.half(), Depth: r.between(1, 16), Words: r.Alloc(16 * 8 * p.Words()), Samples: r.plane(g), Means: r.plane(g), Errors: r.plane(g)}
}

func (r *trial) marginalise() engine.Job {
	columns, depth := int(r.between(1, 40)), r.between(1, 16)
	j := &kernel.Marginalise{
		Columns: int32(columns), Mixtures: r.values(columns*kernel.ColumnMixtureBytes/2, -1<<15, 1<<15-1), Words: r.Alloc(16 * 8 * columns),
		PlaneStride: int32(2 * columns), Plane: r.between(0, int(depth)-1), Depth: depth, Top: r.between(0, 1<<depth-1), Prior: r.Alloc(columns * kernel.Lanes),
	}
	for i, parts := 0, r.writes[j.Mixtures]; i < len(parts); i++ {
		switch i / kernel.Lanes % kernel.MixtureParts {
		case kernel.MixtureScales:
			parts[i] = int16(r.between(0, kernel.MaxScale) | r.between(0, kernel.MaxScale)<<8)
		case kernel.MixtureOdds:
			parts[i] = int16(r.between(-kernel.MaxOdds, kernel.MaxOdds)&0xff | r.between(-kernel.MaxClipping, kernel.MaxClipping)<<8)
		}
	}
	return j
}

func (r *trial) measure() engine.Job {
	columns := int(r.between(1, kernel.MaxColumns))
	return &kernel.Measure{Columns: int32(columns), Prior: r.Alloc(columns * kernel.Lanes), Word: r.Alloc(8 * columns), Out: r.Alloc(8)}
}

func (r *trial) interleave() engine.Job {
	g := r.grid()
	return &kernel.Interleave{Finer: g, From: r.plane(g.Coarser()), To: r.plane(g)}
}

func (r *trial) export() engine.Job {
	g := r.grid()
	return &kernel.Export{Grid: g, From: r.plane(g), To: r.Alloc(2*int(g.Width*g.Height) + 2), Depth: r.between(1, 16)}
}

func TestProgressiveKernelsOnRandomJobs(t *testing.T) {
	e := mirror.New(enginetest.GPU(t))
	for _, newJob := range []func(*trial) engine.Job{
		(*trial).resample, (*trial).track, (*trial).warp, (*trial).predict, (*trial).deal,
		(*trial).marginalise, (*trial).measure, (*trial).commit, (*trial).interleave, (*trial).export,
	} {
		for seed := range uint64(40) {
			r := &trial{Rand: rand.New(rand.NewPCG(seed, 1)), writes: map[engine.Addr][]int16{}}
			job := newJob(r)
			t.Run(fmt.Sprint(job.Kernel(), seed), func(t *testing.T) {
				if err := e.Run(t.Context(), r.Size(), func(q engine.Queue) error {
					for at, data := range r.writes {
						q.Write(at, engine.Bytes(data))
					}
					q.Launch(job)
					return q.Wait()
				}); err != nil {
					t.Error(err)
				}
			})
		}
	}
}
