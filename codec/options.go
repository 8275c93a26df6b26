package codec

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/parallax/parallax/cpu"
	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/raster"
)

// Options configure coding. The zero value is right for everyday use.
type Options struct {
	// Engine does the decoding. If it is nil, all cores of the CPU do.
	Engine engine.Engine
	// Scheme is used by Encode and Pack. Streams record it.
	Scheme Scheme
	// Effort is used by Pack, Pull and Fit. Streams record it.
	Effort Effort
	// Model holds weights from Fit, for the same Effort. If it is nil, Pack fits
	// the image itself as far as that pays.
	Model *Model
	// Previous is the camera's frame before, as Pack, Pull or Decode returned it. Packing
	// uses it only where it saves bits. Decoding needs it if Info.NeedsPrevious.
	Previous *Result
	// Rig lets Pull learn from a camera's earlier frames. Model, if set, replaces the weights that it fits.
	Rig *Rig
	// Prompt makes Pull ask ahead, at the rates that the Rig's last frame needed. A frame
	// then takes a few round trips and not hundreds, and a few percent more bits.
	Prompt bool
	// Locations are recorded by Pack and Pull, for the sources that the stream turns out to need.
	Locations Locations
	// Range bounds the shifts that the feedback loop considers. If it is nil,
	// the decoder finds them. A packed stream records what it needs.
	Range *Range
	// KeepDisparity fills Result.Disparity.
	KeepDisparity bool
	// MeasureIdeal fills Result.IdealBits, which takes extra time.
	MeasureIdeal bool
}

// Locations say where a stream's sources lie, as paths with slashes from the stream's
// folder. Either may be empty. Those of a stream that was read are untrusted.
//
// A path that ends in a slash stands for the file in that folder that has the stream's
// own name. Shorten and Expand convert to and from that form, which takes fewer bytes.
type Locations struct {
	Reference string `json:"reference,omitempty"`
	Previous  string `json:"previous,omitempty"`
}

// Shorten leaves out the file names that equal the stream's.
func (l Locations) Shorten(streamName string) Locations {
	shorten := func(location string) string {
		if folder, name := path.Split(location); folder != "" && name == streamName {
			return folder
		}
		return location
	}
	return Locations{shorten(l.Reference), shorten(l.Previous)}
}

// Expand is the inverse of Shorten.
func (l Locations) Expand(streamName string) Locations {
	expand := func(location string) string {
		if strings.HasSuffix(location, "/") {
			return location + streamName
		}
		return location
	}
	return Locations{expand(l.Reference), expand(l.Previous)}
}

// A Range is the shifts from Min to Max, where reference column = coded column + shift.
type Range = raster.Range

// A Scheme is a way of forming codewords and decoding them.
type Scheme uint8

const (
	// Progressive decodes from coarse to fine, so that the image's own pixels help. It gives the smallest streams.
	Progressive Scheme = iota
	// Joint decodes all bitplanes at once and learns the disparity by EM, after Varodayan et al. (2007).
	Joint
)

var schemeNames = []string{Progressive: "progressive", Joint: "joint"}

// ParseScheme is the inverse of Scheme.String.
func ParseScheme(name string) (Scheme, error) {
	if i := slices.Index(schemeNames, name); i >= 0 {
		return Scheme(i), nil
	}
	return 0, fmt.Errorf("unknown scheme %q: use progressive or joint", name)
}

func (s Scheme) known() bool { return int(s) < len(schemeNames) }

func (s Scheme) String() string {
	if !s.known() {
		return fmt.Sprintf("scheme %d", uint8(s))
	}
	return schemeNames[s]
}

// MarshalText returns the scheme's name.
func (s Scheme) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// An Effort trades a packed stream's size against the time to pack and decode it.
// The joint scheme has only one, and ignores it.
type Effort uint8

// The efforts.
const (
	Default Effort = iota
	Fast           // decodes soonest
	Best           // gives the smallest streams
)

var effortNames = []string{Default: "default", Fast: "fast", Best: "best"}

// ParseEffort is the inverse of Effort.String.
func ParseEffort(name string) (Effort, error) {
	if i := slices.Index(effortNames, name); i >= 0 {
		return Effort(i), nil
	}
	return 0, fmt.Errorf("unknown effort %q: use fast, default or best", name)
}

func (e Effort) known() bool { return int(e) < len(effortNames) }

func (e Effort) String() string {
	if !e.known() {
		return fmt.Sprintf("effort %d", uint8(e))
	}
	return effortNames[e]
}

// MarshalText returns the effort's name.
func (e Effort) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

var defaultEngine = cpu.New(cpu.Options{})

func (o Options) engine() engine.Engine {
	if o.Engine == nil {
		return defaultEngine
	}
	return o.Engine
}

// check refuses options that no call could use.
func (o Options) check() error {
	switch r := o.Range; {
	case r != nil && (r.Min > r.Max || r.Min < -raster.MaxSide || r.Max > raster.MaxSide):
		return fmt.Errorf("the range %s is empty or wider than any image", r)
	case !o.Effort.known():
		return fmt.Errorf("unknown %v", o.Effort)
	case max(len(o.Locations.Reference), len(o.Locations.Previous)) > format2.MaxLocation:
		return fmt.Errorf("%w: a location is longer than %d bytes", ErrLimit, format2.MaxLocation)
	}
	return nil
}
