package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/core/stream/streamtest"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

var smallPair = scene.Generate(scene.Options{Width: 44, Height: 30, Noise: 1})

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	for _, stream := range [][]byte{pack(t, smallPair.Right, smallPair.Left, codec.Options{}), encode(t, smallPair.Right, codec.Joint)} {
		for at := range stream {
			flipped := slices.Clone(stream)
			flipped[at] ^= 1 << (at % 8)
			for _, damaged := range [][]byte{stream[:at], flipped, append(slices.Clip(stream), 0)} {
				_, err := codec.Decode(t.Context(), bytes.NewReader(damaged), smallPair.Left, codec.Options{})
				if !errors.Is(err, codec.ErrDamaged) && !errors.Is(err, codec.ErrNotStream) && !errors.Is(err, codec.ErrNewer) {
					t.Fatalf("damage at byte %d gives %v", at, err)
				}
			}
		}
	}
}

// exactOrRefused decodes arbitrary bytes that have a valid checksum.
func exactOrRefused(t *testing.T, body []byte) {
	stream := streamtest.Sealed(body)
	if info, err := codec.ReadInfo(bytes.NewReader(stream)); err != nil || info.Width*info.Height > 1e4 {
		return
	}
	result, err := codec.Decode(t.Context(), bytes.NewReader(stream), smallPair.Left, codec.Options{})
	if err == nil && !reflect.DeepEqual(result.Image.Pix, smallPair.Right.Pix) {
		t.Fatal("a wrong image")
	}
}

func TestTheHashCatchesWhatTheChecksumMisses(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, s := range schemes {
		stream := pack(t, smallPair.Right, smallPair.Left, codec.Options{Scheme: s})
		for at := range 120 {
			if at >= 100 {
				at = r.IntN(len(stream) - crc32.Size)
			}
			body := streamtest.Unsealed(stream)
			body[at] ^= 1 << r.IntN(8)
			exactOrRefused(t, body)
		}
	}
}

func FuzzDecode(f *testing.F) {
	streamtest.SkipMinimising(f)
	for _, s := range schemes {
		f.Add(streamtest.Unsealed(pack(f, smallPair.Right, smallPair.Left, codec.Options{Scheme: s})))
		f.Add(streamtest.Unsealed(encode(f, smallPair.Right, s)))
	}
	f.Fuzz(exactOrRefused)
}

func TestWrongReferencesAreNamed(t *testing.T) {
	stream := pack(t, smallPair.Right, smallPair.Left, codec.Options{})
	for _, c := range []struct {
		ref  image.Image
		want error
	}{{nil, codec.ErrNeedsReference}, {smallPair.Right, codec.ErrWrongReference}, {raster.New(5, 5, 3, 255), codec.ErrWrongReference}} {
		if _, err := codec.Decode(t.Context(), bytes.NewReader(stream), c.ref, codec.Options{}); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
	mustDecode(t, stream, redrawn(smallPair.Left.Select(0, 0, 0), 65535, func(_, v int) int { return 257 * v }), codec.Options{}, smallPair.Right)
}

// claim is a stream whose header promises a 16-bit RGBA image, with a few bytes behind it.
func claim(version byte, s codec.Scheme, width, height uint64, kind byte) []byte {
	b := binary.AppendUvarint(binary.AppendUvarint(append([]byte("\x89PLX"), version, byte(s), 0), width), height)
	b = append(b, "\x04\xff\xff\x03\x00\x00"...)
	if version == 1 {
		b = append(b, bytes.Repeat([]byte("\xff\xff\x03\x00\x01\xff\xff\x03"), 4)...)
	} else {
		b = append(b, 0, 0, 0, 0, 0)
	}
	return streamtest.Sealed(slices.Concat(b, make([]byte, 16), []byte{kind}, bytes.Repeat([]byte{1}, 1000)))
}

func TestHugeClaimsCostLittle(t *testing.T) {
	for version := byte(1); version <= codec.Version; version++ {
		for _, s := range schemes {
			for _, c := range []struct {
				stream []byte
				want   error
			}{
				{claim(version, s, 1<<20, 1<<20, 0), codec.ErrLimit},
				{claim(version, s, 1<<14, 1<<14, 0), codec.ErrDamaged},
				{claim(version, s, 1<<14-1, 1<<14-1, 1), codec.ErrDamaged},
				{claim(version, s, 1<<20, 1<<8, 1), codec.ErrDamaged},
			} {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				_, err := codec.Decode(t.Context(), bytes.NewReader(c.stream), nil, codec.Options{})
				if runtime.ReadMemStats(&after); !errors.Is(err, c.want) || after.TotalAlloc-before.TotalAlloc > 8<<20 {
					t.Errorf("format %d, %v: got %v after allocating %d bytes, want %v", version, s, err, after.TotalAlloc-before.TotalAlloc, c.want)
				}
			}
		}
	}
}
