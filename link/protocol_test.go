package link

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/parallax/parallax/codec"
)

var (
	sampleItems = []item{
		{name: "a.png"},
		{purpose: wantWords, tag: tag{1, 2, 3, 4, 5, 6, 7, 8}, requests: []codec.Request{{Codeword: 300, Family: 2, From: 5, To: 6}, {Codeword: 299, Family: 1}}},
		{purpose: tellSaved, name: "b"},
	}
	sampleAnswers = []answer{{body: []byte("head")}, {body: []byte("8 bytes.+sum")}, {refused, []byte("no")}}
)

const (
	sampleRequest = "\x00\x05a.png" + "\x01\x00\x01\x02\x03\x04\x05\x06\x07\x08\x02" + "\xd8\x04\x02\x05\x01" + "\x01\x01\x00\x00" + "\x02\x01b\x00\x00\x00\x00\x00\x00\x00\x00"
	sampleReply   = "\x04\x02\x02no" + "\x00" + "\x04head" + "8 bytes.+sum"
)

func marshalItems(items []item) (b []byte) {
	for _, it := range items {
		b = appendItem(b, it)
	}
	return b
}

func TestMessagesAreAsDocumented(t *testing.T) {
	if got := marshalItems(sampleItems); string(got) != sampleRequest {
		t.Errorf("the request is %q", got)
	}
	if got := slices.Concat(marshalAnswers(sampleItems, sampleAnswers)...); string(got) != sampleReply {
		t.Errorf("the reply is %q", got)
	}
	for n := range len(sampleReply) {
		if _, err := parseAnswers([]byte(sampleReply[:n]), sampleItems); err == nil {
			t.Errorf("a reply cut to %d bytes passes", n)
		}
	}
}

func TestLargeAnswersKeepTheirPlaces(t *testing.T) {
	var items []item
	var answers []answer
	for i, words := range []int{4000, 1, 3000, 5000, 2} {
		items = append(items, item{purpose: wantWords, requests: []codec.Request{{From: 1, To: 1 + words}}})
		answers = append(answers, answer{body: bytes.Repeat([]byte{byte(i)}, 8*words)})
	}
	if again, err := parseAnswers(slices.Concat(marshalAnswers(items, answers)...), items); err != nil || !reflect.DeepEqual(again, answers) {
		t.Errorf("the answers changed: %v", err)
	}
}

// FuzzMessages checks that whatever parses means the same once it is written again.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(sampleRequest))
	f.Add([]byte(sampleReply))
	f.Add(page{cursor: "cursor", more: true, notices: []notice{{name: "a/b.png", age: time.Second, label: label{0o600, time.Unix(1, 0), nil}.marshal()}}}.marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		if items, err := parseItems(data); err == nil {
			if again, err := parseItems(marshalItems(items)); err != nil || !reflect.DeepEqual(again, items) {
				t.Errorf("items %v became %v, %v", items, again, err)
			}
		}
		if answers, err := parseAnswers(data, sampleItems); err == nil {
			if again, err := parseAnswers(slices.Concat(marshalAnswers(sampleItems, answers)...), sampleItems); err != nil || !reflect.DeepEqual(again, answers) {
				t.Errorf("answers %v became %v, %v", answers, again, err)
			}
		}
		if l, err := parseLabel(data); err == nil {
			if again, err := parseLabel(l.marshal()); err != nil || !bytes.Equal(again.marshal(), l.marshal()) {
				t.Errorf("label %v became %v, %v", l, again, err)
			}
		}
		if g, err := parsePage(data); err == nil {
			if again, err := parsePage(g.marshal()); err != nil || !bytes.Equal(again.marshal(), g.marshal()) {
				t.Errorf("page %v became %v, %v", g, again, err)
			}
		}
	})
}
