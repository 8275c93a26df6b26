// Package progressive is format 2's default scheme. It decodes a tile from coarse to
// fine, a pass of pixels at a time and each pass from its lowest bitplane up, so that
// every bit's prior comes from the pixels before it and from the other images of the scene.
//
// Everything here is normative: docs/format-progressive.md specifies it. A Schedule takes
// its bitplanes and its alignments from outside. This package reads them from a stream, and
// package search finds them.
package progressive

import (
	"context"
	"fmt"

	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

// Scheme implements scheme.Scheme for feeds that are not live.
type Scheme struct{}

// Codewords implements scheme.Scheme.
func (Scheme) Codewords(shape scheme.Shape) (codewords []scheme.Codeword) {
	var before [4]Step // by channel
	for s := range NewPyramid(shape).steps(shape.Depths) {
		layer, count, last := layerNames[channelName(shape, s.Channel)][s.Level], int(s.Pass.Codewords), &before[s.Channel]
		for i := range s.Depth * count {
			c := scheme.Codeword{Columns: int(s.Pass.Columns), Layer: layer}
			switch {
			case i == 0:
				c.Samples = s.Pass.Points()
			case i%count > 0 || s.Number == Base:
				c.Like = 1
			}
			if i%count == 0 && s.Number != Base && last.Number != Base {
				c.Like = s.First + i - last.Codeword(i/count, 0)
			}
			codewords = append(codewords, c)
		}
		if count > 0 {
			*last = s
		}
	}
	return codewords
}

var channelNames = [...]string{"", "gray ", "alpha ", "green ", "red ", "blue ", "second green "}

func channelName(shape scheme.Shape, channel int) int {
	if len(shape.Depths) == 4 && len(shape.Guides[3]) > 0 {
		return [...]int{3, 6, 4, 5}[channel]
	}
	return [...][4]int{{0}, {1, 2}, {3, 4, 5}, {3, 4, 5, 2}}[len(shape.Depths)-1][channel]
}

// layerNames is made once, so that listing codewords allocates no strings.
var layerNames = func() (names [len(channelNames)][8]string) {
	for channel, name := range channelNames {
		for level := range names[channel] {
			names[channel][level] = fmt.Sprintf("%sstride %d", name, 1<<level)
		}
	}
	return names
}()

// Series implements scheme.Scheme.
func (Scheme) Series(e scheme.Effort) ladder.Series {
	return [...]ladder.Series{scheme.Fast: ladder.Fast, scheme.Default: ladder.Default, scheme.Best: ladder.Best}[e]
}

// Decode implements scheme.Scheme.
func (Scheme) Decode(ctx context.Context, job *scheme.Job) (*scheme.Result, error) {
	return scheme.Kept[replay](job.Scratch).decode(ctx, job)
}
