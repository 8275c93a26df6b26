package worker

import (
	"bytes"
	"fmt"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/ldpc"
)

// codeOptions name a code, and hold the arguments of every operation on it.
type codeOptions struct {
	Length  int
	Rate    float64
	Profile string

	// Words is the length of each syndrome.
	Words      []int
	Checksums  []uint32
	Iterations int
	FixedRate  bool `json:"fixed_rate"`
	Posteriors bool
}

var profiles = map[string]ldpc.Profile{"flat": ldpc.Flat, "mixed": ldpc.Mixed, "flat-v1": ldpc.FlatV1, "mixed-v1": ldpc.MixedV1}

func withCode(run func(*call, *ldpc.Code, codeOptions) error) func(*call) error {
	return withOptions(func(c *call, o codeOptions) error {
		profile, known := profiles[o.Profile]
		if !known {
			return fmt.Errorf("unknown profile %q: use flat, mixed, flat-v1 or mixed-v1", o.Profile)
		}
		code, err := ldpc.New(o.Length, o.Rate, profile)
		if err != nil {
			return err
		}
		return run(c, code, o)
	})
}

// describeCode answers with the length of a whole syndrome.
func (c *call) describeCode(code *ldpc.Code, _ codeOptions) error {
	send(c, part[int]{Value: code.Words()})
	return nil
}

// encodeBits takes a codeword, and answers with its checksum and its syndrome.
func (c *call) encodeBits(code *ldpc.Code, _ codeOptions) error {
	s, err := code.Encode(c.arrays[0].data)
	if err == nil {
		send(c, part[uint32]{Value: s.Checksum}, newArray(uint64s, engine.Bytes(s.Words), len(s.Words)))
	}
	return err
}

type outcome struct {
	Decoded    bool `json:"decoded"`
	Words      int  `json:"words"`
	Iterations int  `json:"iterations"`
}

// decodeBits takes a row of LLRs for each syndrome, and the syndromes end to end.
// It answers with their outcomes, the bits of those that decoded, and any posteriors.
func (c *call) decodeBits(code *ldpc.Code, o codeOptions) error {
	llr, err := elements[float32](c.arrays[0], float32s)
	if err != nil {
		return err
	}
	words, err := elements[uint64](c.arrays[1], uint64s)
	if err != nil {
		return err
	}
	n, length := len(o.Words), code.Length()
	if a := c.arrays[0]; len(llr) != n*length || n > 0 && a.Shape != [maxRank]uint32{uint32(n), uint32(length)} {
		return fmt.Errorf("ldpc: the LLRs have the shape %d, not %d for each of %d syndromes", a.Shape[:a.Rank], length, n)
	}
	problems := make([]ldpc.Problem, n)
	for i, held := range o.Words {
		if held < 0 || held > len(words) || i >= len(o.Checksums) {
			return errFraming
		}
		problems[i] = ldpc.Problem{Code: code, LLR: llr[i*length:][:length], Syndrome: ldpc.Syndrome{Words: words[:held], Checksum: o.Checksums[i]}}
		words = words[held:]
	}
	solutions, err := ldpc.Decode(c.ctx, problems, ldpc.Options{Engine: c.engine, Iterations: o.Iterations, FixedRate: o.FixedRate, Posteriors: o.Posteriors})
	if err != nil {
		return err
	}
	outcomes, bits, posteriors := make([]outcome, n), make([]uint8, 0, len(llr)), llr[:0]
	for i, s := range solutions {
		outcomes[i] = outcome{s.Bits != nil, s.Words, s.Iterations}
		bits, posteriors = append(bits, s.Bits...), append(posteriors, s.LLR...)
	}
	send(c, part[[]outcome]{Value: outcomes},
		newArray(uint8s, bits, len(bits)/length, length), floatArray(posteriors, len(posteriors)/length, length))
	return nil
}

// checks takes a prefix of a syndrome. It answers with a sparse matrix's row starts and columns, and each row's value.
func (c *call) checks(code *ldpc.Code, _ codeOptions) error {
	words, err := elements[uint64](c.arrays[0], uint64s)
	if err != nil {
		return err
	}
	checks, err := code.Checks(words)
	if err != nil {
		return err
	}
	starts, columns, values := []int32{0}, []int32{}, []uint8{}
	for _, check := range checks {
		for _, bit := range check.Bits {
			columns = append(columns, int32(bit))
		}
		starts, values = append(starts, int32(len(columns))), append(values, check.Value)
	}
	send(c, part[nothing]{}, newArray(littleInt32s, engine.Bytes(starts), len(starts)), newArray(littleInt32s, engine.Bytes(columns), len(columns)), bytesArray(values))
	return nil
}

// alist answers with the matrix of one prefix, as text.
func (c *call) alist(code *ldpc.Code, o codeOptions) error {
	if len(o.Words) != 1 {
		return errFraming
	}
	var text bytes.Buffer
	err := code.WriteAlist(&text, o.Words[0])
	if err == nil {
		send(c, part[nothing]{}, bytesArray(text.Bytes()))
	}
	return err
}
