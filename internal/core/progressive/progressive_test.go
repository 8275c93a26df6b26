package progressive

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/scheme"
)

// randomJob returns a job with both sources, whose feed is complete, and the ranks that it holds.
func randomJob(r *rand.Rand, width, height int) (job *scheme.Job, ranks []uint16) {
	depth := 1 + r.IntN(16)
	job = &scheme.Job{
		Shape:  scheme.Shape{Width: width, Height: height, Depths: []int{depth}, Tops: []int{1<<depth - 1}, Guides: [][]int{nil}},
		Engine: cpu.New(cpu.Options{}), Effort: scheme.Fast, Feed: new(scheme.Feed), Out: [][]uint16{make([]uint16, width*height, width*height+1)},
	}
	plane, guesses := scheme.Plane{PixelBytes: 2, RowBytes: 2 * width, Wide: true}, make([]uint16, width*height)
	for i := range guesses {
		ranks, guesses[i] = append(ranks, uint16(r.IntN(1<<depth))), uint16(r.IntN(1<<scheme.ReferenceBits))
		plane.Pix = append(plane.Pix, byte(ranks[i]>>8), byte(ranks[i]))
	}
	job.Known, job.Reference = []scheme.Plane{plane}, scheme.Reference{Width: width, Height: height, Channels: [][]uint16{guesses}}
	job.Previous = job.Reference
	Scheme{}.Encode(job.Shape, job.Known, job.Feed.AppendWhole)
	return job, ranks
}

func TestCodewordsAreAsSpecified(t *testing.T) {
	for seed, size := range [][2]int{{1, 1}, {32, 32}, {1, 2000}, {2049, 1}, {33, 32}, {401, 333}, {640, 480}} {
		job, ranks := randomJob(rand.New(rand.NewPCG(uint64(seed), 0)), size[0], size[1])
		codewords := Scheme{}.Codewords(job.Shape)
		for step := range NewPyramid(job.Shape).steps(job.Depths) {
			left, top, apart := step.pixels()
			count, words := int(step.Pass.Codewords), step.Pass.Words()
			for number := range step.Depth * count {
				rung := job.Feed.Rungs[step.First+number]
				for column, word := range ladder.Get(rung.Family, codewords[step.First+number].Columns).Solve(rung.Syndromes) {
					for lane := range kernel.Lanes {
						point, want := lane*words+(column*count+number%count+3*lane*(lane+1))%words, uint16(0)
						pitch := int(step.Pass.Across) | min(count-1, 1)
						if x, y := point%pitch, point/pitch; x < int(step.Pass.Across) && y < int(step.Pass.Down) {
							if count > 1 && (x+y+number)%2 != 0 {
								t.Fatalf("%v, %+v: codeword %d has a point of the other half", size, step, number)
							}
							want = ranks[(top+y*apart)*job.Width+left+x*apart] >> (number / count) & 1
						}
						if uint16(word>>lane&1) != want {
							t.Fatalf("%v, %+v: codeword %d differs in column %d", size, step, number, column)
						}
					}
				}
			}
		}
		if _, err := (Scheme{}).Decode(t.Context(), job); err != nil || !slices.Equal(job.Out[0], ranks) {
			t.Errorf("%v does not come back: %v", size, err)
		}
	}
}

func randomParameters(r *rand.Rand, job *scheme.Job) (p Parameters) {
	p.Reset(job)
	for _, alignments := range p.Alignments {
		for level := range alignments {
			v := &alignments[level]
			for i := range alignmentFields {
				*v.field(i) = r.Int32N(2) * (r.Int32N(2*MaxField+1) - MaxField)
			}
			v.Spans, v.Reach, v.Probe, v.Transposed = 1+r.Int32N((MaxField-v.First)/SpanPixels+1), r.Int32N(MaxReach+1), r.Int32N(2), r.Int32N(2)
		}
	}
	return p
}

func TestParametersComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	job, _ := randomJob(r, 90, 70)
	for range 50 {
		want, got := randomParameters(r, job), Parameters{}
		whole := want.Append(nil)
		if job.Parameters = whole; got.Parse(job) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v comes back as %+v", want, got)
		}
		for _, job.Parameters = range [][]byte{whole[:r.IntN(len(whole))], append(whole, 0)} {
			if err := got.Parse(job); !errors.Is(err, scheme.ErrUndecodable) {
				t.Fatalf("% x gives %v", job.Parameters, err)
			}
		}
	}
	job.Parameters[0] = model.Revision + 1
	if err := new(Parameters).Parse(job); !errors.Is(err, scheme.ErrNewer) {
		t.Errorf("a later revision gives %v", err)
	}
}

// At the top rung, no alignment and no weights may change the ranks.
func FuzzParameters(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	job, ranks := randomJob(r, 75, 58)
	for range 8 {
		p := randomParameters(r, job)
		f.Add(p.Append(nil), []byte{})
	}
	f.Fuzz(func(t *testing.T, parameters, weights []byte) {
		job.Parameters, job.Weights, job.MeasureIdeal = parameters, weights, true
		clear(job.Out[0])
		if _, err := (Scheme{}).Decode(t.Context(), job); err == nil && !slices.Equal(job.Out[0], ranks) {
			t.Error("the ranks differ")
		}
	})
}
