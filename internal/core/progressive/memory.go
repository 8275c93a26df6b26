package progressive

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
)

// memory is the plan of a tile's device memory.
type memory struct {
	engine.Layout
	channels [4]channelMemory
	// mixtures has a lattice for each part, and dealt the same in the order of the codewords.
	mixtures [kernel.MixtureParts]engine.Addr
	dealt    engine.Addr
	words    engine.Addr
	// ranks shares the memory of the mixtures, which have been used by the time it is written.
	ranks engine.Addr
}

type channelMemory struct {
	// planes has each kind's, for even and odd levels. Only samples and errors are kept from one level to the next.
	planes  [model.KindCount][2]engine.Addr
	weights [len(model.PassLattices)]engine.Addr
	// warped has the number of the field that each warped plane was made with.
	warped [model.KindCount]int
}

// Plane is the address of one of a channel's planes at a level.
func (m *memory) Plane(channel int, kind model.Kind, level int) engine.Addr {
	return m.channels[channel].planes[kind][level&1]
}

// Words is where a step's codewords go, from one of them on.
func (m *memory) Words(step *Step, plane, number int) engine.Addr {
	return m.words.Plus(8 * (plane*step.Pass.Words() + number*int(step.Pass.Columns)))
}

func (s *Schedule) planMemory() {
	s.memory = memory{}
	finest := s.Grid(0)
	for channel, needed := range s.neededPlanes() {
		if channel >= len(s.Depths) {
			break
		}
		c := &s.channels[channel]
		for kind := range c.planes {
			if model.Kind(kind) < model.FirstWarped {
				c.planes[kind] = [2]engine.Addr{s.Alloc(finest.PlaneBytes()), s.Alloc(finest.Coarser().PlaneBytes())}
			} else if needed[kind] {
				at := s.Alloc(finest.PlaneBytes())
				c.planes[kind] = [2]engine.Addr{at, at}
			}
		}
		for pass := range c.weights {
			if s.Model != nil {
				c.weights[pass] = s.Alloc(2 * s.Model.Network(s.Role(channel, pass)).Weights())
			}
		}
	}
	s.ranks = s.Alloc(0)
	for part := range s.mixtures {
		s.mixtures[part] = s.Alloc(2 * finest.LatticeCells())
	}
	words, _, _ := s.LargestPass()
	s.dealt, s.words = s.Alloc(words*kernel.ColumnMixtureBytes), s.Alloc(8*words*slices.Max(s.Depths))
	for i := range s.sources {
		s.sources[i].plan(s, model.Source(i))
	}
	s.Planes.Plan(s)
}

// Memory bounds the bytes that a tile takes, whose sources have that many pixels.
func Memory(width, height, sourcePixels, channels int) int64 {
	const (
		planes      = 3 + 5 // samples and errors at two levels, and the most that a model warps
		sourceBytes = int64(model.SourceCount) * 2 * (1 + kernel.Phases)
		// For each point of a pass: its dealt mixture, its bits, and its slot of belief propagation.
		passBytes = 2*kernel.MixtureParts + 4 + ladder.MaxMeanDegree + 3
	)
	g := kernel.Grid{Width: int32(width), Height: int32(height)}
	device := int64(channels)*(planes*int64(g.PlaneBytes())+sourceBytes*int64(sourcePixels)) + int64(g.PlaneBytes()+passBytes*g.LatticeCells())
	return device + device/8 + 2*int64(sourcePixels)
}

// neededPlanes tells which planes of each channel some network reads, with all of the job's sources or fewer.
func (s *Schedule) neededPlanes() (needed [4][model.KindCount]bool) {
	for channel := 0; channel < len(s.Depths) && s.Model != nil; channel++ {
		for pass := range model.PassLattices {
			role := s.Role(channel, pass)
			for all := role.Sources; ; role.Sources = (role.Sources - 1) & all {
				s.Model.Network(role).EachCell(func(c model.Cell) { needed[s.channelOf(channel, c)][c.Kind] = true })
				if role.Sources == 0 || !s.FewerSources {
					break
				}
			}
		}
	}
	return needed
}

// An arena hands out values that stay where they are until it is reset, as an engine wants of jobs.
type arena[T any] struct {
	values []*T
	used   int
}

func (a *arena[T]) next() *T {
	if a.used == len(a.values) {
		for chunk, i := make([]T, 8), 0; i < len(chunk); i++ {
			a.values = append(a.values, &chunk[i])
		}
	}
	a.used++
	return a.values[a.used-1]
}

func (a *arena[T]) of(v T) *T {
	p := a.next()
	*p = v
	return p
}

// jobs holds a run's jobs.
type jobs struct {
	resamples   arena[kernel.Resample]
	tracks      arena[kernel.Track]
	warps       arena[kernel.Warp]
	predictions arena[kernel.Predict]
	deals       arena[kernel.Deal]
	priors      arena[kernel.Marginalise]
	commits     arena[kernel.Commit]
	interleaves arena[kernel.Interleave]
	exports     arena[kernel.Export]
	// launched has every job of the run, and those from pending on are not launched yet.
	launched []engine.Job
	pending  int
}

func (j *jobs) resetJobs() {
	j.resamples.used, j.tracks.used, j.warps.used, j.predictions.used, j.deals.used = 0, 0, 0, 0, 0
	j.priors.used, j.commits.used, j.interleaves.used, j.exports.used = 0, 0, 0, 0
	j.launched, j.pending = j.launched[:0], 0
}

// Add puts a job in the next launch.
func (j *jobs) Add(job engine.Job) { j.launched = append(j.launched, job) }

// Launch launches the jobs that were added.
func (s *Schedule) Launch() {
	s.Queue.Launch(s.launched[s.pending:]...)
	s.pending = len(s.launched)
}

func (s *Schedule) launch(job engine.Job) {
	s.Add(job)
	s.Launch()
}
