package joint

import (
	"slices"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/kernel"
)

// knowledge is what the host has learned from the pixels decoded so far.
type knowledge struct {
	lookup  []uint16 // of the channel in hand
	matches []int32  // by slot, where in a lookup the pixel's block points, once that is final
	misses  []int32  // by slot, the previous channel's sample less its match, or nil
	guide   int32    // how many quarters of that miss this channel repeats

	noise    noise
	exposure exposure
	// expected is the energy that a symbol of the next wave should have, or 0 if that is unknown.
	expected int64
}

// startBand forgets the previous band's noise, and learns what it can from the pilots.
func (d *decoder) startBand(b band) {
	if b.top {
		d.startChannel(b.channel)
	}
	d.noise, d.exposure, d.expected = unknownNoise(b.planes), newExposure(d.Width, d.Height), 0
	if d.asPublished() {
		d.noise = d.experiment.noise
	}
	if d.misses == nil {
		return
	}
	var distances [5]int64
	for slot, pixel := range d.pixelsOf(0) {
		miss := int32(d.job.Out[b.channel][pixel]) + 1<<b.low/2 - int32(d.lookup[d.matches[slot]])
		for guide := range int32(len(distances)) {
			left := miss - (guide*d.misses[slot]+2)>>2
			distances[guide] += int64(max(left, -left))
		}
	}
	d.guide = int32(slices.Index(distances[:], slices.Min(distances[:])))
}

func (d *decoder) startChannel(channel int) {
	d.misses = nil
	if channel > 0 && d.Depths[channel] == d.Depths[channel-1] {
		d.misses = make([]int32, len(d.matches))
		for slot, at := range d.matches {
			d.misses[slot] = int32(d.job.Out[channel-1][d.pixels[slot]]) - int32(d.lookup[at])
		}
	}
	if d.hasReference(channel) {
		d.lookup = d.shifts.lookup(d.job, channel)
	} else {
		var pilots []uint16
		for _, pixel := range d.pixelsOf(0) {
			pilots = append(pilots, d.job.Out[channel][pixel])
		}
		d.lookup = d.shifts.flatLookup(d.Shape, pilots)
	}
	d.queue.Write(d.lookupAt, engine.Bytes(d.lookup))
}

// hints returns kernel.Blend's Hints for a wave.
func (d *decoder) hints(w *wave) []int32 {
	slots, samples := d.waves[w.index].slots(), d.job.Out[w.channel]
	hints := make([]int32, slots.length())
	above, excess := w.low+w.planes, d.excess(w.channel)
	for i, pixel := range d.pixelsOf(w.index) {
		offset, surprise := d.exposure.offset(pixel)<<w.low, int32(0)
		if !w.top {
			offset -= int32(samples[pixel]) >> above << above
		}
		if d.misses != nil {
			miss := d.misses[slots.first+i]
			offset, surprise = offset+(d.guide*miss+2)>>2, min(2*max(miss, -miss)>>excess, 255)
		}
		hints[i] = offset<<8 | surprise
	}
	return hints
}

// learnNoise fits the exposure and the noise to the wave that has just been decoded.
func (d *decoder) learnNoise(w *wave) error {
	guesses := make([]uint32, len(w.hints))
	d.queue.Read(d.guessesAt, engine.Bytes(guesses))
	if err := d.queue.Wait(); err != nil {
		return err
	}
	pixels, samples := d.pixelsOf(w.index), d.job.Out[w.channel]
	misses := make([]int32, len(pixels))
	for i, pixel := range pixels {
		symbol := int32(samples[pixel]) >> w.low & (1<<w.planes - 1)
		misses[i] = symbol - (int32(guesses[i]&0xffff)+w.hints[i]>>8)>>w.low + d.exposure.offset(pixel)
	}
	d.exposure.learn(pixels, misses)
	var seen residuals
	for i, miss := range misses {
		seen[guesses[i]>>16][binOf(int(max(miss, -miss)))]++
	}
	var total int64
	d.noise, total = seen.fit()
	d.expected = max(total/int64(len(pixels)), 1)
	return nil
}

// fixDisparity gives each block its final shift.
func (d *decoder) fixDisparity() error {
	d.choose(d.settledAt)
	across, words := kernel.Blocks(d.Width), int(d.choices)+1
	choices := make([]uint32, d.sites()*words)
	d.queue.Read(d.choicesAt, engine.Bytes(choices))
	if err := d.queue.Wait(); err != nil {
		return err
	}
	if d.job.KeepDisparity {
		d.result.Disparity = make([]float32, d.Width*d.Height)
	}
	d.matches = make([]int32, d.Width*d.Height)
	stride := d.shifts.stride(d.Width)
	for slot, pixel := range d.pixels[:len(d.matches)] {
		x, y := int(pixel%uint32(d.Width)), int(pixel/uint32(d.Width))
		c := int(choices[(y/kernel.BlockSide*across+x/kernel.BlockSide)*words] & 0xffff)
		d.matches[slot] = int32(y*stride + (x+1)*d.shifts.steps + c)
		if d.job.KeepDisparity {
			d.result.Disparity[pixel] = float32(d.shifts.least*d.shifts.steps+c) / float32(d.shifts.steps)
		}
	}
	return nil
}
