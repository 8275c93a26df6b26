package stereo

import "context"

// A preparation is all that is learned before the match at full size.
type preparation struct {
	rig    *rig
	shifts Range
	guide  guide
	// moved is the most rows by which a view was aligned.
	moved float64
}

func (r *rig) prepare(ctx context.Context, o Options) (preparation, error) {
	s, shifts, err := r.survey(ctx, o.Engine, o.Range)
	if err != nil {
		return preparation{}, err
	}
	equalized := s.equalize(r)
	g, err := equalized.guided(ctx, o.Engine, shifts)
	if o.Method == Default {
		r = equalized
	}
	return preparation{rig: r, shifts: shifts, guide: g}, err
}

// prepareAligned lines up views that seem to need it, and keeps the result if they then agree better.
func (r *rig) prepareAligned(ctx context.Context, o Options) (preparation, error) {
	p, err := r.prepare(ctx, o)
	if err != nil || !p.looksMisaligned() {
		return p, err
	}
	aligned, moved, err := r.aligned(ctx, o.Engine)
	if err != nil || moved < leastMoved {
		return p, err
	}
	other, err := aligned.prepare(ctx, o)
	if other.moved = moved; err != nil || other.guide.confirmed() > max(p.guide.confirmed(), leastTrusted) {
		return other, err
	}
	return p, nil
}
