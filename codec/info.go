package codec

import (
	"bytes"
	"image"
	"io"
	"slices"

	"github.com/parallax/parallax/internal/core/format2"
	"github.com/parallax/parallax/internal/core/stream"
	"github.com/parallax/parallax/raster"
)

// A Kind says how many of its syndrome bits a stream holds.
type Kind uint8

const (
	// Complete streams hold them all, and decode against any reference or none.
	Complete Kind = iota
	// Packed streams hold what the decoder needs with one reference.
	Packed
)

func (k Kind) String() string {
	if k == Complete {
		return "complete"
	}
	return "packed"
}

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Info describes a stream.
type Info struct {
	Version        int           `json:"version"`
	Kind           Kind          `json:"kind"`
	Scheme         Scheme        `json:"scheme"`
	Effort         Effort        `json:"effort"`
	Width          int           `json:"width"`
	Height         int           `json:"height"`
	Channels       int           `json:"channels"`
	MaxVal         int           `json:"maxval"`
	Format         raster.Format `json:"source_format"`
	NeedsReference bool          `json:"needs_reference"`
	NeedsPrevious  bool          `json:"needs_previous"`
	Locations      Locations     `json:"locations,omitzero"`
	Bytes          int64         `json:"bytes"`
	// Layers accounts for the syndrome bits. The other bytes are the header, the weights, the rung table and the checksum.
	Layers []Layer `json:"layers"`

	hash      [16]byte
	outline   raster.Image
	tiling    stream.Tiling
	reference stream.Identity
	previous  [8]byte
	inherits  bool
	weights   [4]byte // the digest of those in force
}

// A Layer is a part of the image, such as one level of detail of one channel.
type Layer struct {
	Name    string `json:"name"`
	Samples int64  `json:"samples"`
	Bits    int64  `json:"bits"`
}

// ReadInfo reads a stream and checks its checksum, without decoding it.
func ReadInfo(r io.Reader) (*Info, error) {
	var in input
	if err := in.read(r); err != nil {
		return nil, err
	}
	return new(Info).describe(&in.Stream), nil
}

// ReadHeader describes the image behind a Source, as a complete stream of unknown size.
func ReadHeader(header []byte) (*Info, error) {
	s, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	s.Size = 0
	return new(Info).describe(s), nil
}

// describe makes i the stream's Info, in the memory that it has.
func (i *Info) describe(s *stream.Stream) *Info {
	m := &s.Image
	*i = Info{
		Version: s.Version, Scheme: Scheme(s.Scheme), Effort: Effort(s.Effort),
		Width: m.Width, Height: m.Height, Channels: m.Channels, MaxVal: m.MaxVal, Format: m.Format,
		NeedsReference: s.UsesReference, NeedsPrevious: s.NeedsPrevious(), Bytes: int64(s.Size), Layers: i.Layers[:0],
		Locations: Locations{pathOf(s.ReferenceLocation, i.Locations.Reference), pathOf(s.PreviousLocation, i.Locations.Previous)},
		hash:      s.Hash, outline: i.outline, tiling: s.Tiling, reference: s.Reference,
		previous: s.PreviousHash, inherits: s.InheritsWeights, weights: s.InheritedDigest,
	}
	if copyOutline(&i.outline, m); s.Packed {
		i.Kind = Packed
	}
	if len(s.Weights) > 0 {
		i.weights = format2.Digest(s.Effort, s.Weights)
	}
	at := 0
	for _, t := range s.Tiles {
		for n, c := range t.Codewords {
			if at == len(i.Layers) || i.Layers[at].Name != c.Layer {
				if at = slices.IndexFunc(i.Layers, func(l Layer) bool { return l.Name == c.Layer }); at < 0 {
					at, i.Layers = len(i.Layers), append(i.Layers, Layer{Name: c.Layer})
				}
			}
			i.Layers[at].Samples += int64(c.Samples)
			i.Layers[at].Bits += 64 * int64(len(s.Rungs[t.First+n].Syndromes))
		}
	}
	return i
}

// pathOf returns old itself if that is the location's path.
func pathOf(l stream.Location, old string) string {
	if path := l.Append(make([]byte, 0, 256)); string(path) != old {
		return string(path)
	}
	return old
}

// Holds reports whether the stream was made from this image, with this metadata.
func (i *Info) Holds(img image.Image) bool {
	m, err := raster.FromImage(img)
	return err == nil && m.Hash() == i.hash && bytes.Equal(m.Metadata, i.outline.Metadata)
}

// Accepts reports whether the stream decodes with this reference, which may be nil.
func (i *Info) Accepts(ref image.Image) bool {
	if !i.NeedsReference {
		return true
	}
	m, err := canonical(ref)
	return err == nil && checkReference(i.reference, m) == nil
}

// Outline returns the stream's image without its Pix.
func (i *Info) Outline() *raster.Image {
	m := new(raster.Image)
	copyOutline(m, &i.outline)
	return m
}

// SameImage reports whether two streams hold the same samples and metadata.
func (i *Info) SameImage(other *Info) bool {
	return i.hash == other.hash && bytes.Equal(i.outline.Metadata, other.outline.Metadata)
}

// PackedAgainst reports, without decoding, that the stream's reference is the image in
// another stream. False proves nothing, because that image may not be in canonical form.
func (i *Info) PackedAgainst(ref *Info) bool {
	return i.NeedsReference && i.reference.Hash == shortHash(ref.hash)
}

// Follows reports, without decoding, whether another stream is the previous frame that this one needs.
func (i *Info) Follows(previous *Info) bool {
	return i.NeedsPrevious && previous != nil && i.previous == shortHash(previous.hash) && (!i.inherits || i.weights == previous.weights)
}

// Reference describes the layout of the reference that the stream needs, or is empty.
func (i *Info) Reference() string {
	if !i.NeedsReference {
		return ""
	}
	return i.reference.String()
}
