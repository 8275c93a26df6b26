// Package model holds the pixel models of format 2. A model is all that makes an
// effort: how hard to track, and for each role a network with its planes, taps and layers.
package model

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/parallax/parallax/internal/core/kernel"
	"github.com/parallax/parallax/internal/core/scheme"
)

// A Source is another image of the scene.
type Source int

// The sources.
const (
	Reference Source = iota
	Previous
	SourceCount
)

// Sources is a set of them.
type Sources uint8

// With adds a source.
func (s Sources) With(source Source) Sources { return s | 1<<source }

// Has reports whether the set has a source.
func (s Sources) Has(source Source) bool { return s>>source&1 != 0 }

// PassLattices lists the lattices in the order that a level decodes them. Lattice 0 is the level above.
var PassLattices = [3]int32{3, 1, 2}

// Decoded reports whether a point's lattice is known when a pass begins.
func Decoded(pass int, x, y int32) bool {
	return [4]int{0, 2, 3, 1}[y&1<<1|x&1] <= pass
}

// MaxGuides bounds the earlier channels that a network sees.
const MaxGuides = 2

// A Role is what a network is for.
type Role struct {
	Sources      Sources
	Guides, Pass int
}

// RoleCount is the number of roles.
const RoleCount = 1 << SourceCount * (MaxGuides + 1) * len(PassLattices)

// Index numbers the roles from 0.
func (r Role) Index() int { return (int(r.Sources)*(MaxGuides+1)+r.Guides)*len(PassLattices) + r.Pass }

// RoleAt is the inverse of Index.
func RoleAt(i int) Role {
	passes := len(PassLattices)
	return Role{Sources(i / passes / (MaxGuides + 1)), i / passes % (MaxGuides + 1), i % passes}
}

// A Kind is one of the planes that a channel has.
type Kind uint8

// The kinds are these, and those that Warped gives.
const (
	Samples Kind = iota
	Errors
	FirstWarped

	follows   = kernel.FollowNothing + 1
	KindCount = FirstWarped + Kind(SourceCount)*follows
)

// Warped is the plane of a source along one of kernel.Warp's vectors.
func Warped(source Source, follow int) Kind { return FirstWarped + Kind(int(source)*follows+follow) }

// Warp is the inverse of Warped.
func (k Kind) Warp() (source Source, follow int) {
	return Source((k - FirstWarped) / follows), int((k - FirstWarped) % follows)
}

// A Cell is a point of a plane, from the one to predict.
type Cell struct {
	Guide uint8 // 0 for the point's own channel
	Kind  Kind
	X, Y  int8
}

// IsPeer reports whether the cell is the error of a point in the same pass, which only its second half can know.
func (c Cell) IsPeer() bool { return c.Guide == 0 && c.Kind == Errors && (c.X|c.Y)&1 == 0 }

// A Network is the pixel model of one role.
type Network struct {
	kernel.Network
	// Cells has each tap's cell, and the one that is subtracted from it if its group does that.
	Cells [][2]Cell
	// Variants has weights for different kinds of image, as kernel.Predict reads them. A stream uses the first unless it names another.
	Variants [][]int16
}

// HasPeers reports whether the network gains if a pass is decoded in halves.
func (n *Network) HasPeers() bool {
	return slices.ContainsFunc(n.Cells, func(tap [2]Cell) bool { return tap[0].IsPeer() })
}

// EachCell visits every cell that the network reads.
func (n *Network) EachCell(visit func(Cell)) {
	cells := n.Cells
	for _, s := range n.Groups[:n.GroupCount] {
		for _, tap := range cells[:s.Taps] {
			for _, c := range tap[:1+s.Subtract] {
				visit(c)
			}
		}
		cells = cells[s.Taps:]
	}
}

// Tracking is how much work a level's field gets.
type Tracking struct {
	// Rounds has a bit for each pass of the first channel that a new field is made for,
	// and above them one for the later channels. The first is always set.
	Rounds uint8
	// Swept is the number of spans of the range that each block tries in a round.
	Swept uint8
}

// TrackedLevels is the number of levels that have a Tracking of their own. The last also serves those above.
const TrackedLevels = 4

// A Model is an effort's data.
type Model struct {
	Tracking [SourceCount][TrackedLevels]Tracking
	networks [RoleCount]func() *Network
}

// Network returns the network of a role, which the caller must not change.
func (m *Model) Network(r Role) *Network { return m.networks[r.Index()]() }

// SetNetwork is for training.
func (m *Model) SetNetwork(r Role, n *Network) { m.networks[r.Index()] = func() *Network { return n } }

// Revision is the number by which streams name the released models. Those never change.
const Revision = 1

var (
	//go:embed default.bin
	defaultFile []byte
	//go:embed fast.bin
	fastFile []byte
	//go:embed best.bin
	bestFile []byte

	released = [...]func() *Model{scheme.Default: lazily(&defaultFile), scheme.Fast: lazily(&fastFile), scheme.Best: lazily(&bestFile)}
)

func lazily(file *[]byte) func() *Model { return sync.OnceValue(func() *Model { return Parse(*file) }) }

// Released returns the model of an effort.
func Released(e scheme.Effort) *Model { return released[e]() }
