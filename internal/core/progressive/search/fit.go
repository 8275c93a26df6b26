package search

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/learn"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Fitted is what has been learned of a camera.
type Fitted struct {
	// Weights has a stream's for each set of sources. Most are nil.
	Weights [1 << model.SourceCount][]byte
	// misalignments has each tile's usual misalignment with the reference, which a dark or plain frame may not show.
	misalignments []kernel.Misalignment
}

// budgets has the examples that a fit learns from, for each channel.
var budgets = [...]struct {
	// frame and folder are for each 16 points of one frame, and of the frames that stand for a folder.
	frame, folder int
	most          int
}{
	scheme.Fast:    {1, 8, 400_000},
	scheme.Default: {2, 24, 1_800_000},
	scheme.Best:    {96, 32, 6_000_000},
}

const (
	// leastExamples is the fewest that teach anything.
	leastExamples = 12_000
	// mostHeld bounds the examples of a channel that are in memory.
	mostHeld = 800_000
)

// Memory bounds the bytes that choosing and fitting take for a frame, beyond those of its tiles.
func Memory(points, channels int, effort scheme.Effort) int64 {
	const exampleBytes = 2 * 2 * (kernel.MaxTaps + kernel.MaxGroups) // with room to grow
	held := min(points*budgets[effort].frame/16, points, mostHeld) + min(points, mostTrial)<<model.SourceCount
	return int64(held) * int64(channels) * exampleBytes
}

// lessonsOf returns the sample that gives a fit that many examples. None serves more than a few times.
func lessonsOf(sources model.Sources, points, examples int) *Sample {
	s := &Sample{Sources: sources, Spacing: spacingFor(points, min(examples*2/3, mostHeld))}
	s.rounds = float64(examples) * float64(s.Spacing) / float64(points)
	return s
}

// Fit learns a camera from some frames. A copy of the weights that use the previous frame serves that many.
// All copies cost the discount times less, as where only a link uses them.
func Fit(ctx context.Context, frames []Frame, groupFrames int, discount float64, effort scheme.Effort, threads int) (*Fitted, error) {
	m, fitted := model.Released(effort), new(Fitted)
	var offered model.Sources
	for _, f := range frames {
		offered |= f.Sources
	}
	var err error
	if fitted.misalignments, err = usualMisalignments(ctx, m, frames); err != nil {
		return nil, err
	}
	sets := []model.Sources{offered}
	if offered.Has(model.Previous) { // a group's first frame has none
		sets = append(sets, offered&^model.Sources(0).With(model.Previous))
	}
	for i := 0; i < len(sets); i++ {
		sources := sets[i]
		samples, used, err := gather(ctx, effort, frames, sources, fitted.misalignments)
		if err != nil {
			return nil, err
		}
		if samples == nil {
			continue
		}
		lessons, trial := samples[len(samples)-1], samples[len(samples)-2]
		copies := float64(used) / discount
		if sources.Has(model.Previous) {
			copies /= float64(max(groupFrames-1, 1))
		}
		if fitted.Weights[sources], err = fit(ctx, m, lessons, trial, copies, threads); err != nil {
			return nil, err
		}
		// Fewer sources may do as well, which shows only once they too are fitted.
		if rival, _ := (Chooser{}).cheapest(m, samples, lessons); !slices.Contains(sets, rival.Sources) {
			sets = append(sets, rival.Sources)
		}
	}
	return fitted, nil
}

// usualMisalignments returns, for each tile, the misalignment to the reference that is nearest to those of the other frames.
func usualMisalignments(ctx context.Context, m *model.Model, frames []Frame) (usual []kernel.Misalignment, err error) {
	var byTile [][]kernel.Misalignment
	st := Study{Model: m}
	for _, f := range frames {
		if !f.Sources.Has(model.Reference) {
			continue
		}
		parameters, err := f.study(ctx, &st, model.Sources(0).With(model.Reference), nil)
		if err != nil {
			return nil, err
		}
		for tile, p := range parameters {
			if tile == len(byTile) {
				byTile = append(byTile, nil)
			}
			if alignments := p.Alignments[model.Reference]; len(alignments) > 0 && alignments[0].Transposed == 0 {
				byTile[tile] = append(byTile[tile], alignments[0].Misalignment)
			}
		}
	}
	usual = make([]kernel.Misalignment, len(byTile))
	for tile, misalignments := range byTile {
		farness := func(a kernel.Misalignment) (sum int) {
			for _, b := range misalignments {
				for i := range a {
					sum += distance(int(a[i]), int(b[i]))
				}
			}
			return sum
		}
		if len(misalignments) > 0 {
			usual[tile] = slices.MinFunc(misalignments, func(a, b kernel.Misalignment) int { return farness(a) - farness(b) })
		}
	}
	return usual, nil
}

// gather samples the frames that have the sources: the trials, and then the lessons. It returns none if there are too few points.
func gather(ctx context.Context, effort scheme.Effort, frames []Frame, sources model.Sources, misalignments []kernel.Misalignment) (samples []*Sample, used int, err error) {
	frames = slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return sources&^f.Sources != 0 })
	points := 0
	for _, f := range frames {
		points += f.Points
	}
	examples := min(points*budgets[effort].folder/16, budgets[effort].most)
	if examples < leastExamples {
		return nil, 0, nil
	}
	st := Study{Model: model.Released(effort), Samples: append(trials(sources, points), lessonsOf(sources, points, examples))}
	for _, f := range frames {
		if _, err := f.study(ctx, &st, sources, misalignments); err != nil {
			return nil, 0, err
		}
	}
	return st.Samples, len(frames), nil
}

// fit returns a stream's weights: for each role, the variant that suits the trial and then, if there
// are lessons, the changes that they teach. The points behind the samples need that many copies of them.
func fit(ctx context.Context, m *model.Model, lessons, trial *Sample, copies float64, threads int) (weights []byte, err error) {
	var blocks [model.RoleCount][]byte
	var group errgroup.Group
	group.SetLimit(max(threads, 1))
	for index := range blocks {
		if len(trial.Examples[index]) == 0 {
			continue
		}
		group.Go(func() error {
			role := model.RoleAt(index)
			variant, block, bits := trial.bestVariant(m, role, copies)
			if blocks[index] = block; lessons == nil || len(lessons.Examples[index]) == 0 {
				return nil
			}
			n, examples := m.Network(role), lessons.Examples[index]
			count := float64(len(examples) / n.ExampleSize())
			changes, err := learn.Adapt(ctx, &n.Network, n.Variants[variant], examples, int(lessons.rounds*count), count*float64(lessons.Spacing)/copies)
			if block = model.AppendFitted(nil, role, variant, changes); err == nil && trial.roleBits(m, role, block)+copies*float64(8*len(block)) < bits {
				blocks[index] = block
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(blocks[:]...), nil
}
