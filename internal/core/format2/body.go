package format2

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/parallax/parallax/internal/core/scheme"
	"github.com/parallax/parallax/internal/core/stream"
)

// The flags of a stream's kind. Its effort lies above them.
const (
	packed = 1 << iota
	usesReference
	usesPrevious
	carriesWeights
	inheritsWeights
	effortUnit
)

const (
	// MaxWeights bounds the block of fitted weights.
	MaxWeights = 1 << 20
	// MaxLocation bounds the bytes of a location.
	MaxLocation = 4096
)

// Digest identifies weights, which mean something only at one effort.
func Digest(effort scheme.Effort, weights []byte) (digest [4]byte) {
	binary.LittleEndian.PutUint32(digest[:], uint32(xxh3.HashSeed(weights, uint64(effort))))
	return digest
}

func flag(set bool, value int) int {
	if set {
		return value
	}
	return 0
}

// likeImage is the identity of a reference that has the image's own layout, without its hash.
func likeImage(h *stream.Header) stream.Identity {
	return stream.Identity{Width: h.Image.Width, Height: h.Image.Height, Channels: h.Image.Channels, MaxVal: h.Image.MaxVal}
}

func appendBody(b []byte, s *stream.Stream) []byte {
	b = appendNumbers(b, packed|flag(s.UsesReference, usesReference)|flag(s.UsesPrevious, usesPrevious)|
		flag(len(s.Weights) > 0, carriesWeights)|flag(s.InheritsWeights, inheritsWeights)|int(s.Effort)*effortUnit)
	if id, like := s.Reference, likeImage(&s.Header); s.UsesReference {
		like.Hash = id.Hash
		if b = appendNumbers(b, flag(id != like, 1)); id != like {
			b = appendNumbers(b, id.Width, id.Height, id.Channels, id.MaxVal)
		}
		b = appendLocation(append(b, id.Hash[:]...), s.ReferenceLocation)
	}
	if s.NeedsPrevious() {
		b = appendLocation(append(b, s.PreviousHash[:]...), s.PreviousLocation)
	}
	if s.InheritsWeights {
		b = append(b, s.InheritedDigest[:]...)
	}
	if len(s.Weights) > 0 {
		b = appendBlock(b, s.Weights)
	}
	return b
}

func readBody(r *stream.Reader, s *stream.Stream) {
	kind := r.Number("kind", math.MaxInt32)
	if effort := kind / effortUnit; effort > int(scheme.Best) {
		r.Fail(stream.Newer("effort", effort))
	} else if kind != 0 && kind&packed == 0 || kind&carriesWeights != 0 && kind&inheritsWeights != 0 ||
		s.Scheme == stream.Joint && kind&^(packed|usesReference) != 0 {
		r.Fail(stream.Damaged("its kind is impossible"))
	}
	s.Packed, s.Effort = kind&packed != 0, scheme.Effort(kind/effortUnit)
	s.UsesReference, s.UsesPrevious, s.InheritsWeights = kind&usesReference != 0, kind&usesPrevious != 0, kind&inheritsWeights != 0
	if s.UsesReference {
		if r.Number("reference's layout", 1) == 1 {
			s.Reference = r.Identity()
		} else {
			s.Reference = likeImage(&s.Header)
			copy(s.Reference.Hash[:], r.Bytes(len(s.Reference.Hash)))
		}
		s.ReferenceLocation = readLocation(r)
	}
	if s.NeedsPrevious() {
		copy(s.PreviousHash[:], r.Bytes(len(s.PreviousHash)))
		s.PreviousLocation = readLocation(r)
	}
	if s.InheritsWeights {
		copy(s.InheritedDigest[:], r.Bytes(len(s.InheritedDigest)))
	}
	if kind&carriesWeights != 0 {
		if s.Weights = r.Block("length of weights", MaxWeights); len(s.Weights) == 0 {
			r.Fail(stream.Damaged("its weights are empty"))
		}
	}
}

// A location's first steps up are counted, not spelt out.
const (
	up     = "../"
	maxUps = 3
)

func appendLocation(b []byte, l stream.Location) []byte {
	for l.Ups < maxUps && bytes.HasPrefix(l.Path, []byte(up)) {
		l = stream.Location{Ups: l.Ups + 1, Path: l.Path[len(up):]}
	}
	return append(appendNumbers(b, len(l.Path)*(maxUps+1)+l.Ups), l.Path...)
}

func readLocation(r *stream.Reader) stream.Location {
	code := r.Number("location's length", MaxLocation*(maxUps+1)+maxUps)
	return stream.Location{Ups: code % (maxUps + 1), Path: r.Bytes(code / (maxUps + 1))}
}
