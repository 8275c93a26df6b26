package stereo

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/engine"
)

// Strips depend on the job alone, never on the device, so that all engines agree.
const (
	// smallStrip is the largest storage block of Mesa's software renderer. Strips
	// stay within it unless that would leave them thinner than thinStrip rows.
	smallStrip = 128<<20 - 64<<10
	thinStrip  = 96
	// memoryBudget bounds the strips in flight, down to one of thinStrip rows.
	memoryBudget = 1 << 30
	// thickStrip rows make the overlap cheap. tallestStrip bounds a shader's loops.
	thickStrip   = 256
	tallestStrip = 4096
)

// A strip is the rows from top to bottom, of which those from first to end are kept.
// The others overlap the next strips, and only give context.
type strip struct {
	top, first, end, bottom int
	shifts                  Range
}

func (r *rig) whole(shifts Range) strip {
	return strip{end: r.height, bottom: r.height, shifts: shifts}
}

func (s strip) rows() int { return s.bottom - s.top }

// read waits for the kept rows of a plane.
func (s strip) read(q engine.Queue, plane engine.Addr, width int, choices []choice) error {
	q.Read(plane.Plus(4*(s.first-s.top)*width), engine.Bytes(choices))
	return q.Wait()
}

// planStrips divides the rows evenly. The overlap is under half of thinStrip.
func planStrips(height, rowBytes, overlap int) (strips []strip) {
	most := min(smallStrip/rowBytes, tallestStrip)
	if most < min(thinStrip, height) {
		most = min(max(memoryBudget/rowBytes, thinStrip), thickStrip)
	}
	if height <= most {
		return []strip{{end: height, bottom: height}}
	}
	// The first and the last strip overlap on one side only.
	inner := height - 2*overlap
	count := (inner + most - 2*overlap - 1) / (most - 2*overlap)
	for i := range count {
		s := strip{top: i * inner / count, bottom: (i+1)*inner/count + 2*overlap}
		s.first, s.end = s.top+overlap, s.bottom-overlap
		strips = append(strips, s)
	}
	strips[0].first, strips[count-1].end = 0, height
	return strips
}

// A stripPlan lays out a strip's memory, and returns the program that matches it and waits for the result.
type stripPlan func(l *engine.Layout, s strip) engine.Program

// divide splits a zone into strips that fit in memory.
func (plan stripPlan) divide(zone strip, overlap int) []strip {
	// Two sizes tell what a row adds.
	few, more := min(engine.Alignment, zone.rows()/2), min(2*engine.Alignment, zone.rows())
	size := func(rows int) int {
		var l engine.Layout
		plan(&l, strip{bottom: rows, shifts: zone.shifts})
		return l.Size()
	}
	rowBytes := max((size(more)-size(few))/(more-few), 1)
	fixedBytes := size(few) - few*rowBytes

	strips := planStrips(zone.rows(), rowBytes+max(fixedBytes, 0)/min(thinStrip, zone.rows())+1, overlap)
	for i, s := range strips {
		strips[i] = strip{zone.top + s.top, max(zone.top+s.first, zone.first), min(zone.top+s.end, zone.end), zone.top + s.bottom, zone.shifts}
	}
	return strips
}

// runStrips covers zones, which overlap already.
func runStrips(ctx context.Context, e engine.Engine, zones []strip, overlap int, plan stripPlan) error {
	var programs []engine.Program
	size := 0
	for _, zone := range zones {
		for _, s := range plan.divide(zone, overlap) {
			var l engine.Layout
			programs = append(programs, plan(&l, s))
			size = max(size, l.Size())
		}
	}
	workers := max(min(e.Parallelism(), len(programs), memoryBudget/size), 1)
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error {
			return e.Run(ctx, size, func(q engine.Queue) error {
				for i := worker; i < len(programs); i += workers {
					if err := programs[i](q); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	return group.Wait()
}
