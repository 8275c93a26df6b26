package scheme

import (
	"encoding/binary"

	"github.com/parallax/parallax/internal/core/ladder"
)

// A Request asks for the syndrome words From to To−1 of one codeword in one family of codes.
type Request struct{ Codeword, Family, From, To int }

// ChecksumBytes is the size of the checksum that precedes a codeword's first syndrome word.
const ChecksumBytes = 4

// Size is the length of the request's answer in bytes.
func (r Request) Size() int {
	if r.From == 0 {
		return ChecksumBytes + 8*r.To
	}
	return 8 * (r.To - r.From)
}

// A Feed gives a decoder one tile's syndromes. It replays a stream's, or is
// live: then the decoder asks for words until each codeword decodes, and
// settles on the rung that a packed stream will hold.
type Feed struct {
	// Rungs has an entry for each codeword.
	Rungs []Rung
	// Fetch, if not nil, makes the feed live. It returns the answers, concatenated.
	Fetch func([]Request) ([]byte, error)
	// Thrifty means that fetched words are paid for even if they go unused.
	Thrifty bool

	held []held
}

// A Rung is the first words of a codeword's syndrome.
type Rung struct {
	Family    int
	Syndromes []uint64
}

type held struct {
	Rung
	checksum uint32
	asked    bool
}

// Live reports whether the decoder must search for the rungs.
func (f *Feed) Live() bool { return f.Fetch != nil }

// Held returns the family and the number of a codeword's words that are at hand, and whether it has been asked for.
func (f *Feed) Held(index int) (family, words int, asked bool) {
	if f.held == nil {
		return 0, 0, false
	}
	h := &f.held[index]
	return h.Family, len(h.Syndromes), h.asked
}

// Syndromes implements ladder.Supply, in at most one round trip. Of each trial
// it reads Index, Family and Rung. A change of family starts from the first word.
func (f *Feed) Syndromes(trials []*ladder.Trial) ([][]uint64, error) {
	if f.held == nil {
		f.held = make([]held, len(f.Rungs))
	}
	var requests []Request
	for _, t := range trials {
		if h := &f.held[t.Index]; !h.asked || h.Family != t.Family {
			requests = append(requests, Request{t.Index, t.Family, 0, t.Rung})
		} else if len(h.Syndromes) < t.Rung {
			requests = append(requests, Request{t.Index, t.Family, len(h.Syndromes), t.Rung})
		}
	}
	if len(requests) > 0 {
		answers, err := f.Fetch(requests)
		if err != nil {
			return nil, err
		}
		for _, r := range requests {
			f.held[r.Codeword].add(r, answers[:r.Size()])
			answers = answers[r.Size():]
		}
	}
	syndromes := make([][]uint64, len(trials))
	for i, t := range trials {
		syndromes[i] = f.held[t.Index].Syndromes[:t.Rung]
	}
	return syndromes, nil
}

func (h *held) add(r Request, answer []byte) {
	if r.From == 0 {
		*h = held{Rung: Rung{Family: r.Family}, checksum: binary.LittleEndian.Uint32(answer), asked: true}
		answer = answer[ChecksumBytes:]
	}
	for ; len(answer) > 0; answer = answer[8:] {
		h.Syndromes = append(h.Syndromes, binary.LittleEndian.Uint64(answer))
	}
}

// Accepts implements ladder.Supply. A link sends no checksum with the Regular family, which it asks for only whole.
func (f *Feed) Accepts(index int, word []uint64) bool {
	h := &f.held[index]
	return f.Thrifty && h.Family == ladder.Regular && len(h.Syndromes) == len(word) || h.checksum == ladder.Checksum(word)
}

// Settle records that a codeword decoded to word at a rung of a family.
func (f *Feed) Settle(index, family, rung int, word []uint64) {
	if rung == 0 || rung == len(word) {
		family = ladder.Regular // any would do, so streams do not name one
	}
	syndromes := make([]uint64, len(word))
	ladder.Get(family, len(word)).Syndromes(syndromes, word)
	f.Rungs[index] = Rung{family, syndromes[:rung]}
}

// AppendWhole adds a codeword at its top rung.
func (f *Feed) AppendWhole(word []uint64) {
	f.Rungs = append(f.Rungs, Rung{})
	f.Settle(len(f.Rungs)-1, ladder.Regular, len(word), word)
}
