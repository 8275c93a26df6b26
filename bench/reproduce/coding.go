package reproduce

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
	"github.com/parallax/parallax/stereo"
)

// These are the paper's. Tests shrink the variables.
const paperShift = 5

var (
	paperWidth, paperHeight = 88, 72
	dotRegion               = image.Rect(24, 16, 56, 48)
	dotEntropies            = []float64{0.8, 1.6, 2.4, 3.2, 4}
)

// largestCoded bounds the middle part of a user's views that Table I codes: the paper's decoder is slow.
var largestCoded = image.Pt(352, 288)

// Rates are the bits a pixel of the three systems, indexed by codec.System.
type Rates [codec.NoCompensation + 1]float64

// A Pair is a column of Table I.
type Pair struct {
	Name      string
	Reference *image.Gray
	Range     codec.Range
	// Bound is the entropy of the oracle's residual.
	Bound float64
	// Paper has the rates at the paper's settings, and Default at those of the joint scheme.
	Paper, Default Rates
	// Independent is the learning rate of the joint scheme without its diffusion between blocks.
	Independent float64

	oracleShifts []int
}

// An Evolution is how one block's distribution over shifts changed as its pair was decoded.
type Evolution struct {
	Pair        string
	Block       image.Point // its top left pixel
	Least       int         // the first shift
	OracleShift int
	// Probabilities is indexed by iteration and then by shift.
	Probabilities [][]float64
}

// Dots are the random-dot experiment.
type Dots struct {
	// Coded and Reference are one of the stereograms.
	Coded, Reference *image.Gray
	Points           []DotPoint
}

// A DotPoint is the rates at one level of noise.
type DotPoint struct {
	Entropy float64
	// Aligned and Offset have the shifted region on and off the block grid.
	Aligned, Offset Pair
}

func (r *Report) codeViews(ctx context.Context, o Options) error {
	if r.Generated {
		r.generatePairs()
	} else if err := r.cutPairs(o); err != nil {
		return err
	}
	work := newMeasurements(ctx, o)
	for i := range r.Pairs {
		work.measure(r.Coded, &r.Pairs[i], codec.Learning, codec.Oracle, codec.NoCompensation)
		work.start(r.Coded, &r.Pairs[i], codec.Experiment{IndependentBlocks: true}, func(o *codec.Outcome) { r.Pairs[i].Independent = o.Rate })
	}
	if err := work.Wait(); err != nil {
		return err
	}

	pair := &r.Pairs[len(r.Pairs)-1]
	block := tellingBlock(pair.oracleShifts, kernel.Blocks(r.Coded.Rect.Dx()))
	r.Evolution = Evolution{
		Pair: pair.Name, Least: pair.Range.Min, OracleShift: pair.oracleShifts[block.Y*kernel.Blocks(r.Coded.Rect.Dx())+block.X],
		Block: block.Mul(kernel.BlockSide),
	}
	work = newMeasurements(ctx, o)
	work.start(r.Coded, pair, codec.Experiment{Paper: true, Watch: r.Evolution.Block}, func(o *codec.Outcome) { r.Evolution.Probabilities = o.Trace })
	return work.Wait()
}

// tellingBlock picks a block with a large shift that its neighbours share.
func tellingBlock(shifts []int, across int) (block image.Point) {
	best := 0
	for i := across; i < len(shifts)-across; i++ {
		agreeing := shifts[i-1] == shifts[i] && shifts[i+1] == shifts[i] && shifts[i-across] == shifts[i] && shifts[i+across] == shifts[i]
		if size := max(shifts[i], -shifts[i]); agreeing && size > best {
			best, block = size, image.Pt(i%across, i/across)
		}
	}
	return block
}

// generatePairs makes one view and four others ever further from it. Like
// photographs of so few pixels, they are reduced from larger ones.
func (r *Report) generatePairs() {
	const reduction = 4
	for shift := 2; shift <= paperShift; shift++ {
		p := scene.Generate(scene.Options{Width: reduction * paperWidth, Height: reduction * paperHeight, MaxShift: reduction * shift, Noise: 5, Seed: r.seed + 1})
		r.Coded = reduce(p.Left, reduction)
		r.Pairs = append(r.Pairs, Pair{
			Name: fmt.Sprint("shifts to ", shift), Reference: reduce(p.Right, reduction), Range: codec.Range{Min: -paperShift, Max: paperShift},
		})
	}
}

// reduce averages squares of an 8-bit gray image.
func reduce(m *raster.Image, factor int) *image.Gray {
	small := image.NewGray(image.Rect(0, 0, m.Width/factor, m.Height/factor))
	for i := range small.Pix {
		sum := factor * factor / 2
		for k := range factor * factor {
			sum += int(m.Pix[(i/small.Stride*factor+k/factor)*m.Width+i%small.Stride*factor+k%factor])
		}
		small.Pix[i] = byte(sum / (factor * factor))
	}
	return small
}

// cutPairs pairs the view that was matched with each other one. The shifts are the paper's, or more if the match needs them.
func (r *Report) cutPairs(o Options) error {
	size := o.Views[0].Bounds().Size()
	cut := image.Pt(min(size.X, largestCoded.X), min(size.Y, largestCoded.Y))
	middle := image.Rectangle{Max: cut}.Add(size.Sub(cut).Div(2))
	disparity := slices.Sorted(slices.Values(r.Matches[1].ByMethod[stereo.Default].Map.Values))
	low, high := float64(disparity[len(disparity)/50]), float64(disparity[len(disparity)-1-len(disparity)/50])

	centre := (len(o.Views) - 1) / 2
	for i, view := range o.Views {
		gray, err := grayPart(view, middle)
		if err != nil {
			return err
		}
		if i == centre {
			r.Coded = gray
			continue
		}
		scale := float64(centre-i) / float64(max(o.Baseline, 1))
		a, b := int(math.Round(low*scale)), int(math.Round(high*scale))
		shifts := codec.Range{Min: max(min(a, b, -paperShift), 1-cut.X), Max: min(max(a, b, paperShift), cut.X-1)}
		r.Pairs = append(r.Pairs, Pair{Name: fmt.Sprint("view ", i+1), Reference: gray, Range: shifts})
	}
	return nil
}

// grayPart returns a part of a view in 8-bit gray, without its alpha.
func grayPart(view image.Image, part image.Rectangle) (*image.Gray, error) {
	m, err := raster.FromImage(view)
	if err != nil {
		return nil, err
	}
	gray := image.NewGray(image.Rectangle{Max: part.Size()})
	for i := range gray.Pix {
		gray.Pix[i] = color.GrayModel.Convert(m.At(part.Min.X+i%gray.Stride, part.Min.Y+i/gray.Stride)).(color.Gray).Y
	}
	return gray, nil
}

func (r *Report) codeDots(ctx context.Context, o Options) error {
	r.Dots.Points = make([]DotPoint, len(dotEntropies))
	work := newMeasurements(ctx, o)
	for i, entropy := range dotEntropies {
		stereogram := func(offset int) (*image.Gray, Pair) {
			region := dotRegion.Add(image.Pt(offset, offset))
			x, y := scene.RandomDots(scene.Dots{Width: paperWidth, Height: paperHeight, Region: region, Shift: paperShift, NoiseEntropy: entropy, Seed: r.seed + uint64(i)})
			return reduce(x, 1), Pair{Reference: reduce(y, 1), Range: codec.Range{Min: -paperShift, Max: paperShift}}
		}
		point := &r.Dots.Points[i]
		point.Entropy = entropy
		var aligned, offset *image.Gray
		aligned, point.Aligned = stereogram(0)
		offset, point.Offset = stereogram(kernel.BlockSide / 2)
		work.measure(aligned, &point.Aligned, codec.Learning, codec.Oracle, codec.NoCompensation)
		work.measure(offset, &point.Offset, codec.Learning)
		if i == len(dotEntropies)/2 {
			r.Dots.Coded, r.Dots.Reference = aligned, point.Aligned.Reference
		}
	}
	return work.Wait()
}

// measurements run experiments side by side.
type measurements struct {
	*errgroup.Group
	start func(coded *image.Gray, p *Pair, e codec.Experiment, keep func(*codec.Outcome))
}

func newMeasurements(ctx context.Context, o Options) measurements {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.Engine.Parallelism())
	return measurements{group, func(coded *image.Gray, p *Pair, e codec.Experiment, keep func(*codec.Outcome)) {
		group.Go(func() error {
			outcome, err := codec.Measure(ctx, coded, p.Reference, e, codec.Options{Engine: o.Engine, Range: &p.Range})
			if err == nil {
				keep(outcome)
			}
			return err
		})
	}}
}

// measure fills in a pair's rates for some systems, at both settings.
func (m measurements) measure(coded *image.Gray, p *Pair, systems ...codec.System) {
	for _, system := range systems {
		m.start(coded, p, codec.Experiment{System: system, Paper: true}, func(o *codec.Outcome) { p.Paper[system] = o.Rate })
		m.start(coded, p, codec.Experiment{System: system}, func(o *codec.Outcome) {
			if p.Default[system] = o.Rate; system == codec.Learning {
				p.Bound, p.oracleShifts = o.Bound, o.OracleShifts
			}
		})
	}
}
