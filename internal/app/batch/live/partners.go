package live

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/batch/plan"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/internal/app/watch"
)

// partners finds the references of a camera's frames: by name, or else by timestamp. One goroutine uses it.
type partners struct {
	*base
	pairing *plan.Pairing
	root    string
	// camera fills the root, or is nil.
	camera *station
	// timeline is nil unless the references are in a folder, and no list names them.
	timeline   *timeline
	nextForget time.Time
	// warned says that the user has been told of a name that no rule matches.
	warned bool
}

func newPartners(b *base, pairing *plan.Pairing, root string, camera *station) *partners {
	p := &partners{base: b, pairing: pairing, root: root, camera: camera}
	if tree.IsFolder(root) && b.config.Pairs == "" {
		p.timeline = newTimeline(root)
	}
	return p
}

func (p *partners) close() {
	if p.timeline != nil {
		p.timeline.watcher.Close()
	}
}

// A partner is a frame's reference, if it has one.
type partner struct {
	path  string
	stamp watch.Stamp
	// location is what a kept stream records of it.
	location string
	// err says why there is none. With plan.ErrUnpaired, the frame is decoded alone.
	err error
}

var errComing = errors.New("the reference is on its way")

// find returns a frame's reference, unless it is worth waiting longer.
func (p *partners) find(name string, waited time.Duration) (found partner, settled bool) {
	if p == nil {
		return partner{}, true
	}
	switch found = p.look(filepath.FromSlash(name)); {
	case errors.Is(found.err, errComing):
		return found, false
	case errors.Is(found.err, plan.ErrUnpaired):
		if time.Now().After(p.nextForget) && p.Follow {
			p.pairing.Forget()
			p.nextForget = time.Now().Add(watch.RescanInterval)
		}
		return found, !p.Follow || waited >= p.PartnerWait
	case found.err != nil || !tree.IsFile(found.path):
		return found, true
	}
	f, info, err := tree.Open(found.path)
	if err != nil {
		return found, true // the job reports it
	}
	defer f.Close()
	if found.stamp = watch.StampOf(info); p.camera != nil || watch.Finished(f, found.stamp, false) {
		return found, true
	}
	found.err = fmt.Errorf("reference %s is still being written", found.path)
	return found, waited >= p.Link.Patience
}

func (p *partners) look(name string) partner {
	if p.isComing(name) {
		return partner{err: errComing}
	}
	exact, err := p.pairing.Partner(name)
	if err == nil && exact.Path == "" && len(p.config.Rules) > 0 && !p.warned {
		p.warned = true
		p.config.Report.Warn(name, "no --pair matches this name, so it and any like it are decoded alone")
	}
	if !errors.Is(err, plan.ErrUnpaired) || p.timeline == nil {
		return p.located(name, exact.Path, err, p.camera != nil)
	}
	for _, twin := range p.twins(name) {
		if p.isComing(twin) {
			return partner{err: errComing}
		}
		if nearest, err := p.pairing.Partner(twin); err == nil && nearest.Path != "" {
			return p.located(name, nearest.Path, nil, true) // no flag would find it again
		}
	}
	if _, timed := timestampOf(name); timed {
		err = fmt.Errorf("%w within %v of its timestamp (see --tolerance)", plan.ErrUnpaired, p.Tolerance)
	}
	return partner{err: err}
}

// isComing reports whether a name's reference is yet to be saved from the other camera.
func (p *partners) isComing(name string) bool {
	return p.camera != nil && slices.ContainsFunc(p.pairing.Candidates(name), p.camera.expects)
}

// twins lists what a frame would be called if it had been taken with each reference that is near in time, the nearest first.
func (p *partners) twins(name string) (twins []string) {
	at, timed := timestampOf(name)
	if !timed {
		return nil
	}
	var dirs []string
	for _, candidate := range p.pairing.Candidates(name) {
		if dir := filepath.Dir(candidate); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
			twins = append(twins, p.timeline.near(dir, at, p.Tolerance)...)
		}
	}
	for i := 0; i < len(twins) && len(p.config.Rules) > 0; i++ { // the rules then decide the rest of the name
		twins[i] = retimed(name, twins[i])
	}
	return twins
}

func (p *partners) located(name, path string, err error, record bool) partner {
	found := partner{path: path, err: err}
	if below, ok := tree.Below(path, p.root); ok && record && p.camera != nil {
		found.location = archive.Location(filepath.Join(codedFolder, name), filepath.Join(referenceFolder, below))
	} else if record && path != "" && p.config.Keep != "" {
		found.location = archive.Location(filepath.Join(tree.Resolved(p.config.Keep), name), tree.Resolved(path))
	}
	return found
}

// changed reports whether the reference is another file than it was.
func (p partner) changed() bool {
	info, err := os.Stat(p.path)
	return err == nil && info.Mode().IsRegular() && watch.StampOf(info) != p.stamp
}
