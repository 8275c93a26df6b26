package inflate

import (
	"bytes"
	"compress/zlib"
	"errors"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"testing"
)

func inflate(r *Reader, stream []byte, pieceBytes int) (data []byte, trailer bool, err error) {
	empty := false
	r.Reset(func() (piece []byte, more bool) {
		if empty = !empty; !empty {
			n := min(pieceBytes, len(stream))
			piece, stream = stream[:n:n], stream[n:]
		}
		return piece, len(piece)+len(stream) > 0
	})
	data, err = io.ReadAll(r)
	return data, err == nil && r.HasTrailer(), err
}

// sample has runs, repeats from near and far, and noise whose rare bytes get long codes.
func sample(random *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		distance := 1 + random.IntN(1<<random.IntN(16))
		repeats := distance <= len(data) && random.IntN(3) == 0
		for range 1 + random.IntN(1<<random.IntN(10)) {
			if repeats {
				data = append(data, data[len(data)-distance])
			} else {
				data = append(data, byte(8*random.ExpFloat64()))
			}
		}
	}
	return data[:size]
}

func compress(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var stream bytes.Buffer
	z, err := zlib.NewWriterLevel(&stream, level)
	if err != nil {
		t.Fatal(err)
	}
	_, first := z.Write(data[:len(data)/3])
	flushed := z.Flush()
	_, second := z.Write(data[len(data)/3:])
	if err := errors.Join(first, flushed, second, z.Close()); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

var levels = []int{zlib.HuffmanOnly, zlib.NoCompression, zlib.BestSpeed, zlib.BestCompression}

func TestStreamsComeBackInAnyPieces(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 1)), new(Reader)
	for _, size := range []int{0, 1, 20, 3000, windowBytes, 3 * windowBytes} {
		want := sample(random, size)
		for _, level := range levels {
			stream := compress(t, want, level)
			for _, pieceBytes := range []int{1, 9, 8192, len(stream)} {
				if got, trailer, err := inflate(r, stream, pieceBytes); err != nil || trailer || !bytes.Equal(got, want) {
					t.Errorf("%d bytes at level %d in pieces of %d: %d bytes, trailer %v, error %v", size, level, pieceBytes, len(got), trailer, err)
				}
			}
		}
	}
}

// agree requires the verdict and the data of compress/zlib, which audits the files that this reads.
func agree(t *testing.T, r *Reader, stream []byte, pieceBytes int) {
	t.Helper()
	rest := bytes.NewReader(stream)
	z, refusal := zlib.NewReader(rest)
	var want []byte
	if refusal == nil {
		want, refusal = io.ReadAll(z)
	}
	got, trailer, err := inflate(r, stream, pieceBytes)
	if errors.Is(err, errHeader) && stream[1]&0x20 != 0 {
		return // that package takes a preset dictionary if it is empty
	}
	if (err == nil) != (refusal == nil) || err == nil && (!bytes.Equal(got, want) || trailer != (rest.Len() > 0)) {
		t.Fatalf("%x: %d bytes, trailer %v and error %v; want %d, %d more and %v", stream, len(got), trailer, err, len(want), rest.Len(), refusal)
	}
	// A wrong checksum comes after all else, so the two must have decoded alike.
	if errors.Is(err, errChecksum) != errors.Is(refusal, zlib.ErrChecksum) || errors.Is(err, errChecksum) && !bytes.Equal(got, want) {
		t.Fatalf("%x: %d bytes and error %v; want %d and %v", stream, len(got), err, len(want), refusal)
	}
}

func smallStreams(t testing.TB) (streams [][]byte) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, level := range levels {
		streams = append(streams, compress(t, sample(random, 30), level), compress(t, sample(random, 700), level))
	}
	return streams
}

func TestDamageIsJudgedAsTheLibraryDoes(t *testing.T) {
	r := new(Reader)
	for _, stream := range smallStreams(t) {
		agree(t, r, append(bytes.Clone(stream), 0), len(stream))
		for i := range stream {
			if _, _, err := inflate(r, stream[:i], 50); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%d of %d bytes give %v", i, len(stream), err)
			}
			for bit := range 8 {
				stream[i] ^= 1 << bit
				agree(t, r, stream, 50)
				stream[i] ^= 1 << bit
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for _, stream := range smallStreams(f) {
		f.Add(stream, uint8(40))
	}
	r := new(Reader)
	f.Fuzz(func(t *testing.T, stream []byte, pieceBytes uint8) { agree(t, r, stream, 1+int(pieceBytes)) })
}

func TestAdlerOfTheLargestBytes(t *testing.T) {
	data := bytes.Repeat([]byte{255}, 3<<20+5)
	if got, want := adler(1).add(data[:3]).add(data[3:]), adler32.Checksum(data); uint32(got) != want {
		t.Errorf("got %x, want %x", got, want)
	}
}
