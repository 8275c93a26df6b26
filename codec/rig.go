package codec

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive/search"
	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// A Rig is what Pull has learned of one camera: the rates that its frames need, how its
// reference is aligned, whether the previous frame helps, and weights that suit its sensor.
// It studies decoded frames on a goroutine of its own, and no Pull waits for that.
// It is safe for concurrent use, and starts afresh when the frames' size or the effort changes.
type Rig struct {
	ctx     context.Context
	options RigOptions

	mu   sync.Mutex
	lore *lore
}

// RigOptions configure a Rig.
type RigOptions struct {
	// Kept says that each Result.Packed will be stored. It carries the weights, so those are made as small as pays.
	Kept bool
}

// NewRig returns a Rig that studies until ctx ends.
func NewRig(ctx context.Context, o RigOptions) *Rig { return &Rig{ctx: ctx, options: o} }

// Wait returns once the frames that have been pulled are studied.
func (r *Rig) Wait() {
	r.mu.Lock()
	var studied chan struct{}
	if r.lore != nil {
		studied = r.lore.studied
	}
	if r.mu.Unlock(); studied != nil {
		<-studied
	}
}

const (
	// A Rig looks at one frame in appraiseEvery. It fits once it has FitExamples, again after firstRefit frames, and then every refitEvery.
	appraiseEvery, firstRefit, refitEvery = 16, 64, 512
	// A frame whose size differs from the last by more than cutShare starts a new scene.
	cutShare = 0.12
	// mostExampleBytes bounds the samples that a Rig holds to fit on.
	mostExampleBytes = 256 << 20
	// sharedFrames is how many frames Fit is to suppose share the weights of a previous frame.
	sharedFrames = 8
	// Weights that no stream carries are free. They keep a small price, which holds back what is only chance.
	unkeptDiscount = 32
)

// A kind is what frames must share to teach about each other.
type kind struct {
	width, height, channels int
	arrangement             stream.Arrangement
	effort                  scheme.Effort
}

func kindOf(s *stream.Stream) kind {
	return kind{s.Image.Width, s.Image.Height, s.Image.Channels, s.Arrangement, s.Effort}
}

// A lore is what is known of one kind of frame.
type lore struct {
	kind
	// histories has each tile's, for each set of sources.
	histories [len(search.Fitted{}.Weights)][]search.History
	appraisal *search.Appraisal
	fitted    *search.Fitted

	examples []Example
	// fresh says that the last example has not been appraised, and busy that a goroutine is studying.
	fresh, busy bool
	studied     chan struct{} // closed when that goroutine ends
	// frames counts those decoded. The next appraisal and fit are due at these counts.
	frames, nextAppraisal, nextFit, lastFit int
	lastBits                                float64
}

func (r *Rig) loreOf(s *stream.Stream) *lore {
	if r.lore == nil || r.lore.kind != kindOf(s) {
		r.lore = &lore{kind: kindOf(s), nextFit: FitExamples}
		for i := range r.lore.histories {
			r.lore.histories[i] = make([]search.History, len(s.Tiles))
		}
	}
	return r.lore
}

// prepare gives a live task its sources, weights and search. A nil Rig knows nothing.
func (r *Rig) prepare(s *stream.Stream, task stream.Task, o Options) stream.Task {
	if r == nil {
		r = new(Rig)
	} else if !r.previousPays(s) {
		task.Previous = nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	l, sources := r.loreOf(s), offeredBy(task)
	a := l.appraisal
	if o.Model != nil {
		task.Weights = o.Model.fitted.Weights[sources]
	} else if a != nil {
		task.Weights = a.Weights[sources]
	}
	similar := sources ^ model.Sources(0).With(model.Previous)
	task.Search.Coder = func(tile int) scheme.Reader {
		live := search.Live{History: &l.histories[sources][tile], Similar: &l.histories[similar][tile], Prompt: o.Prompt}
		if o.Prompt && a != nil { // a backlog has time to align each frame
			live.Alignments = a.Alignments[tile]
		}
		return live
	}
	return task
}

func (r *Rig) previousPays(s *stream.Stream) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.loreOf(s).appraisal
	return a != nil && a.Pays.Has(model.Previous)
}

// observe takes a frame that has been pulled, and has it studied if that is due.
func (r *Rig) observe(s *stream.Stream, pulled *Result, ref *raster.Image, o Options) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l, bits := r.loreOf(s), float64(pulled.Bits)
	if l.frames++; o.Prompt && l.fitted != nil && math.Abs(bits-l.lastBits) > cutShare*l.lastBits {
		l.nextAppraisal = min(l.nextAppraisal, l.frames+1)
		l.nextFit = min(l.nextFit, max(l.frames+FitExamples, l.lastFit+firstRefit))
	}
	untried := o.Previous != nil && l.appraisal != nil && !l.appraisal.Offered.Has(model.Previous)
	if l.lastBits = bits; l.frames < l.nextAppraisal && !untried && l.frames+FitExamples <= l.nextFit {
		return
	}
	e := Example{Image: cloned(pulled.Image)}
	if ref != nil {
		e.Reference = cloned(ref)
	}
	if o.Previous != nil {
		e.Previous = cloned(o.Previous.Image)
	}
	room := min(max(mostExampleBytes/(3*len(pulled.Image.Pix)), 1), FitExamples)
	l.examples = slices.Concat(l.examples[max(len(l.examples)+1-room, 0):], []Example{e})
	if l.fresh = l.fresh || untried || l.frames >= l.nextAppraisal; !l.busy {
		studied := make(chan struct{})
		l.busy, l.studied = true, studied
		go func() {
			defer close(studied)
			for r.study(l, Options{Engine: hostOf(o.engine()), Effort: o.Effort, Range: o.Range, Model: o.Model}) {
			}
		}()
	}
}

// cloned lets the caller reuse its image.
func cloned(m *raster.Image) *raster.Image {
	c := *m
	c.Pix, c.Metadata = slices.Clone(m.Pix), nil
	return &c
}

// study does one thing that is due, and reports whether there was any. What fails is left
// undone: the frames are pulled just as exactly without it.
func (r *Rig) study(l *lore, o Options) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	examples, fitted, appraisal := l.examples, l.fitted, l.appraisal
	switch {
	case r.ctx.Err() != nil:
		l.busy = false
	case l.fresh:
		l.fresh, l.nextAppraisal = false, l.frames+appraiseEvery
		r.mu.Unlock()
		appraisal, err := appraise(r.ctx, examples[len(examples)-1], fitted, o)
		if r.mu.Lock(); err == nil {
			l.appraisal = appraisal
		}
	case l.frames >= l.nextFit:
		if l.lastFit, l.nextFit = l.frames, l.frames+refitEvery; fitted == nil {
			l.nextFit = l.frames + firstRefit
		}
		if o.Model != nil || appraisal == nil {
			break
		}
		r.mu.Unlock()
		// The last example is left to judge the fit.
		fitted, err := r.fit(examples[:max(len(examples)-1, 1)], appraisal.Pays.Has(model.Previous), o)
		if r.mu.Lock(); err == nil {
			l.fitted, l.fresh = fitted, true
		}
	default:
		l.busy = false
	}
	return l.busy
}

func appraise(ctx context.Context, e Example, fitted *search.Fitted, o Options) (*search.Appraisal, error) {
	frame, err := e.frame(new(stream.Decoder), o)
	if err != nil {
		return nil, err
	}
	return search.Appraise(ctx, frame, scheme.Effort(o.Effort), fitted)
}

// fit uses one thread, and leaves the others to the frames that are being pulled.
func (r *Rig) fit(examples []Example, usePrevious bool, o Options) (*search.Fitted, error) {
	tiles, frames := new(stream.Decoder), make([]search.Frame, len(examples))
	for i, e := range examples {
		if !usePrevious {
			e.Previous = nil
		}
		var err error
		if frames[i], err = e.frame(tiles, o); err != nil {
			return nil, err
		}
	}
	discount := float64(unkeptDiscount)
	if r.options.Kept {
		discount = 1
	}
	return search.Fit(r.ctx, frames, sharedFrames, discount, scheme.Effort(o.Effort), 1)
}
