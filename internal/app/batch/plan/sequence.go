package plan

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parallax/parallax/internal/app/tree"
)

// GroupFrames is the length of a sequence's groups. No frame depends on more than GroupFrames−1 earlier ones.
const GroupFrames = 8

// maxTracks bounds the cameras that are told apart in one folder.
const maxTracks = 16

// A Role is what the references of a camera's frames have in common.
//
// A reference always has a shorter chain than its user, and a previous frame the
// same one. So the two kinds of dependency never form a circle together.
type Role struct{ chain, rule int }

// A Track identifies the frames of one camera.
type Track struct {
	Dir string
	// suffix follows the frame's number, as in 0007_left.png.
	suffix string
	Role
}

// Track returns the camera of a name in the input folder.
func (p *Pairing) Track(name string) Track {
	partner, chain, _ := p.Chain(name) // its own job reports any error
	base := filepath.Base(name)
	suffix := tree.Ext(base)
	if digit := strings.LastIndexAny(base, "0123456789"); digit >= 0 {
		suffix = base[digit+1:]
	}
	return Track{filepath.Dir(name), suffix, Role{chain, partner.rule}}
}

// Sequences plans the packing of each camera's frames in groups, in the order of their names.
func (p *Pairing) Sequences(shard Shard) iter.Seq[Unit] {
	type group struct {
		Track
		frames Unit
	}
	return func(yield func(Unit) bool) {
		out := planner{dealer: Dealer{Shard: shard}, yield: yield}
		var open []group
		finish := func(i int) {
			out.emit(open[i].frames, out.dealer.Next(true))
			open = slices.Delete(open, i, i+1)
		}
		for files := range out.files(tree.Walk(p.request.Input, p.request.Skip...)) {
			for _, f := range files {
				if !tree.IsFrame(filepath.Join(p.request.Input, f.Name)) {
					out.deal([]File{f})
					continue
				}
				track := p.Track(f.Name)
				i := slices.IndexFunc(open, func(g group) bool { return g.Track == track })
				if i < 0 {
					for len(open) > 0 && (open[0].Dir != track.Dir || len(open) == maxTracks) {
						finish(0)
					}
					i, open = len(open), append(open, group{Track: track})
				}
				if open[i].frames = append(open[i].frames, f); len(open[i].frames) == GroupFrames {
					finish(i)
				}
			}
		}
		for len(open) > 0 {
			finish(0)
		}
	}
}
