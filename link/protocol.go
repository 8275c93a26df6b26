package link

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/internal/core/ladder"
	"github.com/parallax/parallax/internal/core/scheme"
)

const (
	framesPath   = "/v2/frames"
	exchangePath = "/v2/exchange"

	maxRequestBytes = 1 << 20
	maxItems        = 1024 // in an exchange, or a page of the listing
	maxRequests     = 4096 // in an item
	maxNameBytes    = 4096
	maxMessageBytes = 1024
	// fullReply is the size at which the camera puts off the rest of an exchange.
	fullReply = 4 << 20
	// maxReplyBytes leaves room for the answer that crosses fullReply, and for the refusals.
	maxReplyBytes = 32 << 20

	// heartbeat is the longest that a camera leaves a request without a sign of life, and silence how long a client waits for one.
	heartbeat, silence = time.Second, 5 * time.Second
)

// A tag stands for one version of one frame. Both ends compute it, so it outlives the camera's process.
type tag [8]byte

func tagOf(name string, header []byte) (t tag) {
	binary.LittleEndian.PutUint64(t[:], xxh3.Hash(append(appendBlock(nil, []byte(name)), header...)))
	return t
}

// A purpose is what an item is for.
type purpose int

const (
	wantLabel purpose = iota
	wantWords
	tellSaved
)

// An item is what one frame needs.
type item struct {
	purpose  purpose
	name     string // empty as long as the camera knows the tag
	tag      tag
	requests []codec.Request
}

func (it item) answerSize() (size int) {
	for _, r := range it.requests {
		size += r.Size() - spared(r)
	}
	return size
}

// spared is how much of the start of an answer is not sent. The Regular
// family is asked for only at its top rung, where a checksum would add nothing.
func spared(r codec.Request) int {
	if r.Family == ladder.Regular && r.From == 0 {
		return scheme.ChecksumBytes
	}
	return 0
}

// trimmed takes from a codec.Source's answers what is not sent.
func trimmed(requests []codec.Request, answers []byte) []byte {
	sent := answers[:0]
	for _, r := range requests {
		sent, answers = append(sent, answers[spared(r):r.Size()]...), answers[r.Size():]
	}
	return sent
}

// appendUntrimmed puts zeros in its place.
func appendUntrimmed(answers []byte, requests []codec.Request, sent []byte) []byte {
	answers = slices.Grow(answers, len(sent)+len(requests)*scheme.ChecksumBytes)
	for _, r := range requests {
		size := r.Size() - spared(r)
		answers, sent = append(append(answers, make([]byte, spared(r))...), sent[:size]...), sent[size:]
	}
	return answers
}

type status int

const (
	answered status = iota
	later           // the reply is full, or the file is still being written
	unknown         // send the item again with its name
	changed         // the name now has another tag
	refused         // the body says why
	gone            // the camera has no frame of that name
)

// An answer's body is a label, syndromes or a message.
type answer struct {
	status status
	body   []byte
}

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return b
}

func appendBlock(b, block []byte) []byte { return append(appendNumbers(b, len(block)), block...) }

var errMalformed = errors.New("the message does not follow Parallax's link protocol")

// A parser reads a message. After its first error it returns zeros.
type parser struct {
	rest []byte
	bad  bool
}

func (p *parser) number(limit int) int {
	v, n := binary.Uvarint(p.rest)
	if p.bad = p.bad || n <= 0 || limit < 0 || v > uint64(limit); p.bad {
		return 0
	}
	p.rest = p.rest[n:]
	return int(v)
}

func (p *parser) signed() int64 {
	v, n := binary.Varint(p.rest)
	if p.bad = p.bad || n <= 0; p.bad {
		return 0
	}
	p.rest = p.rest[n:]
	return v
}

func (p *parser) flag() bool { return p.number(1) == 1 }

func appendFlag(b []byte, set bool) []byte {
	if set {
		return append(b, 1)
	}
	return append(b, 0)
}

func (p *parser) bytes(n int) (b []byte) {
	if p.bad = p.bad || n < 0 || n > len(p.rest); !p.bad {
		b, p.rest = p.rest[:n:n], p.rest[n:]
	}
	return b
}

func (p *parser) block(limit int) []byte { return p.bytes(p.number(limit)) }

func (p *parser) more() bool { return !p.bad && len(p.rest) > 0 }

func (p *parser) end() error {
	if p.bad || len(p.rest) > 0 {
		return errMalformed
	}
	return nil
}

// appendItem gives each codeword by its distance from the one before, which mostly takes a byte.
func appendItem(b []byte, it item) []byte {
	if b = appendBlock(appendNumbers(b, int(it.purpose)), []byte(it.name)); it.purpose != wantLabel {
		b = append(b, it.tag[:]...)
	}
	if it.purpose == wantWords {
		b = appendNumbers(b, len(it.requests))
	}
	last := 0
	for _, r := range it.requests {
		b, last = appendNumbers(binary.AppendVarint(b, int64(r.Codeword-last)), r.Family, r.From, r.To-r.From), r.Codeword
	}
	return b
}

func parseItems(b []byte) (items []item, err error) {
	p := parser{rest: b}
	for p.more() && len(items) < maxItems {
		it := item{purpose: purpose(p.number(int(tellSaved))), name: string(p.block(maxNameBytes))}
		if it.purpose != wantLabel {
			copy(it.tag[:], p.bytes(len(it.tag)))
		}
		count, codeword := 0, int64(0)
		if it.purpose == wantWords {
			count = p.number(maxRequests)
		}
		for len(it.requests) < count && !p.bad {
			codeword += p.signed()
			p.bad = p.bad || codeword < 0 || codeword > math.MaxInt32
			r := codec.Request{Codeword: int(codeword), Family: p.number(math.MaxUint16), From: p.number(math.MaxUint16)}
			r.To = r.From + p.number(math.MaxUint16)
			it.requests = append(it.requests, r)
		}
		items = append(items, it)
	}
	return items, p.end()
}

// marshalAnswers lists the exceptions first, so that an item that is simply answered costs no framing.
// It returns the reply in pieces, to spare large answers a copy.
func marshalAnswers(items []item, answers []answer) (pieces [][]byte) {
	const large = 16 << 10
	var b []byte
	for i, a := range answers {
		if a.status != answered {
			b = appendBlock(appendNumbers(b, int(a.status), i), a.body)
		}
	}
	b = appendNumbers(b, int(answered))
	for i, a := range answers {
		switch {
		case a.status != answered:
		case items[i].purpose == wantLabel:
			b = appendBlock(b, a.body)
		case len(a.body) < large:
			b = append(b, a.body...)
		default:
			pieces, b = append(pieces, b, a.body), nil
		}
	}
	return append(pieces, b)
}

func parseAnswers(b []byte, items []item) ([]answer, error) {
	p, answers := parser{rest: b}, make([]answer, len(items))
	for s := status(p.number(int(gone))); s != answered; s = status(p.number(int(gone))) {
		if i := p.number(len(items) - 1); !p.bad {
			answers[i] = answer{s, p.block(maxMessageBytes)}
		}
	}
	for i, it := range items {
		if answers[i].status == answered && it.purpose == wantLabel {
			answers[i].body = p.block(maxReplyBytes)
		} else if answers[i].status == answered {
			answers[i].body = p.bytes(it.answerSize())
		}
	}
	return answers, p.end()
}

// A label is a frame's header, with who may read its file and when that was modified.
type label struct {
	mode     fs.FileMode
	modified time.Time
	header   []byte
}

func (l label) marshal() []byte {
	return append(binary.AppendVarint(appendNumbers(nil, int(l.mode)), l.modified.UnixNano()), l.header...)
}

func parseLabel(b []byte) (label, error) {
	p := parser{rest: b}
	l := label{mode: fs.FileMode(p.number(int(fs.ModePerm))), modified: time.Unix(0, p.signed())}
	l.header = p.bytes(len(p.rest))
	return l, p.end()
}

// A page is part of the listing of frames.
type page struct {
	cursor string // where the next page starts
	more   bool
	// anew says that the request's cursor was not this camera's.
	anew    bool
	notices []notice
}

// A notice lists one frame.
type notice struct {
	name    string
	writing bool
	age     time.Duration
	label   []byte // may be empty
}

// unknownAge stands for any that is greater, too.
const unknownAge = math.MaxInt32 * time.Millisecond

func (g page) marshal() []byte {
	b := appendFlag(appendFlag(appendBlock(nil, []byte(g.cursor)), g.more), g.anew)
	for _, n := range g.notices {
		b = appendFlag(appendBlock(b, []byte(n.name)), n.writing)
		b = appendBlock(appendNumbers(b, int(n.age.Milliseconds())), n.label)
	}
	return b
}

func parsePage(b []byte) (page, error) {
	p := parser{rest: b}
	g := page{cursor: string(p.block(maxMessageBytes)), more: p.flag(), anew: p.flag()}
	for p.more() && len(g.notices) < maxItems {
		n := notice{name: string(p.block(maxNameBytes)), writing: p.flag(), age: time.Duration(p.number(math.MaxInt32)) * time.Millisecond, label: p.block(maxReplyBytes)}
		p.bad = p.bad || !isFrameName(n.name)
		g.notices = append(g.notices, n)
	}
	return g, p.end()
}
