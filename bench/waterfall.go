package bench

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/ldpc"
)

// A Waterfall is one code's frame errors against its rate, on a binary symmetric source.
type Waterfall struct {
	Length    int     `json:"length"`
	Crossover float64 `json:"crossover"`
	// Bound is the Slepian-Wolf bound, in bits a bit.
	Bound  float64          `json:"bound"`
	Points []WaterfallPoint `json:"points"`
}

// A WaterfallPoint counts single attempts at one rate, with no checksum.
type WaterfallPoint struct {
	Rate   float64 `json:"rate"`
	Frames int     `json:"frames"`
	// Errors includes Undetected: the wrong codewords that met the syndrome.
	Errors     int `json:"errors"`
	Undetected int `json:"undetected"`
	// Iterations is their mean.
	Iterations float64 `json:"iterations"`
}

func (p WaterfallPoint) frameErrorRate() float64 { return float64(p.Errors) / float64(p.Frames) }

// A waterfallPlan raises the rate until the frame error rate is down to floor.
type waterfallPlan struct {
	length     int
	crossovers []float64
	floor      float64
}

const (
	// A rate is measured until enoughErrors, or for the frames in which the floor would give errorsAtFloor.
	enoughErrors, errorsAtFloor = 50, 3
	// Frames are drawn and decoded in groups, each from its own seed, so that threads do not change the counts.
	framesInGroup, groupsInRound = 16, 16
)

// FrameErrors measures package ldpc's frame errors against the rate, down to 1 in 10,000. The counts are
// the same on every machine. Of the options it takes only GPU, Threads and Progress, and runs until it is done.
func FrameErrors(ctx context.Context, o Options) (*Report, error) {
	return waterfallPlan{4096, []float64{0.05, 0.11}, 1e-4}.measure(ctx, newRun(o))
}

func (w waterfallPlan) measure(ctx context.Context, r *run) (*Report, error) {
	device := r.cpu
	if last := r.subjects[len(r.subjects)-1]; !last.slow {
		device = last
	}
	r.report.Engines = []Engine{{Role: device.role, Device: device.Name()}}
	for _, crossover := range w.crossovers {
		curve := Waterfall{Length: w.length, Crossover: crossover, Bound: binaryEntropy(crossover)}
		code, err := ldpc.New(w.length, curve.Bound+0.06, ldpc.Flat) // about where the errors fall
		if err != nil {
			return nil, err
		}
		for words := int(math.Ceil(curve.Bound * float64(code.Words()))); words <= code.Words(); words++ {
			if r.Progress != nil {
				r.Progress(fmt.Sprintf("frame errors at crossover %g, with %d words", crossover, words))
			}
			point, err := w.count(ctx, device, code, crossover, words)
			if err != nil {
				return nil, err
			}
			if curve.Points = append(curve.Points, point); point.frameErrorRate() <= w.floor {
				break
			}
		}
		r.report.Waterfalls = append(r.report.Waterfalls, curve)
	}
	return &r.report, nil
}

func (w waterfallPlan) count(ctx context.Context, e engine.Engine, code *ldpc.Code, crossover float64, words int) (WaterfallPoint, error) {
	var failed, wrong, iterations atomic.Int64
	frames := 0
	for failed.Load()+wrong.Load() < enoughErrors && float64(frames)*w.floor < errorsAtFloor {
		var round errgroup.Group
		for range groupsInRound {
			random := rand.New(rand.NewPCG(uint64(words), uint64(frames)))
			frames += framesInGroup
			round.Go(func() error {
				sent, problems := make([][]uint8, framesInGroup), make([]ldpc.Problem, framesInGroup)
				for i := range problems {
					sent[i], problems[i].LLR = symmetricSource(random, code.Length(), crossover)
					syndrome, err := code.Encode(sent[i])
					if err != nil {
						return err
					}
					problems[i].Code, problems[i].Syndrome.Words = code, syndrome.Words[:words]
				}
				solutions, err := ldpc.Decode(ctx, problems, ldpc.Options{Engine: e, FixedRate: true})
				for i, s := range solutions {
					if iterations.Add(int64(s.Iterations)); s.Bits == nil {
						failed.Add(1)
					} else if !bytes.Equal(s.Bits, sent[i]) {
						wrong.Add(1)
					}
				}
				return err
			})
		}
		if err := round.Wait(); err != nil {
			return WaterfallPoint{}, err
		}
	}
	return WaterfallPoint{
		Rate: float64(words*ldpc.WordBits) / float64(code.Length()), Frames: frames,
		Errors: int(failed.Load() + wrong.Load()), Undetected: int(wrong.Load()), Iterations: float64(iterations.Load()) / float64(frames),
	}, nil
}

func (r *Report) waterfallTable() table {
	t := table{"Frame errors of one attempt, on binary symmetric sources",
		[]string{"bits\tcrossover\tSlepian-Wolf bound\trate\tframes\terrors\tundetected\tframe error rate\titerations"}}
	for _, w := range r.Waterfalls {
		for _, p := range w.Points {
			t.add(strconv.Itoa(w.Length), fmt.Sprintf("%.2f", w.Crossover), fixed(w.Bound), fixed(p.Rate), strconv.Itoa(p.Frames),
				strconv.Itoa(p.Errors), strconv.Itoa(p.Undetected), figure(p.frameErrorRate()), figure(p.Iterations))
		}
	}
	return t
}

func (r *Report) plotWaterfalls() (*plot.Plot, error) {
	if len(r.Waterfalls) == 0 {
		return nil, nil
	}
	p := newPlot("Frame errors against rate", "syndrome bits a source bit", "frame error rate")
	for colour, w := range r.Waterfalls {
		var seen plotter.XYs
		for _, point := range w.Points {
			if point.Errors > 0 {
				seen = append(seen, plotter.XY{X: point.Rate, Y: point.frameErrorRate()})
			}
		}
		if err := addLine(p, fmt.Sprintf("%d bits, crossover %g, bound %.3f", w.Length, w.Crossover, w.Bound), seen, colour, 0); err != nil {
			return nil, err
		}
		// No errors cannot be drawn on this scale, so the mark is where one would be.
		if last := w.Points[len(w.Points)-1]; last.Errors == 0 {
			tail := append(seen[max(len(seen)-1, 0):], plotter.XY{X: last.Rate, Y: 1 / float64(last.Frames)})
			if err := addLine(p, fmt.Sprintf("no error in %d frames", last.Frames), tail, colour, 2); err != nil {
				return nil, err
			}
		}
	}
	p.Y.Min, p.Y.Max = p.Y.Min/20, 1.5 // the legend goes below the lines
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, powers(10)
	return p, nil
}
