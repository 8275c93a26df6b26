package gpu

import "time"

const (
	// Some systems reset a GPU that one dispatch keeps for 2 s. A shader that takes
	// longer than longestDispatch is run in pieces of half that.
	longestDispatch = 100 * time.Millisecond
	smallestPiece   = 256 // groups

	maxGroupsPerAxis = 65535
	largestPiece     = maxGroupsPerAxis * maxGroupsPerAxis >> 1
)

// A pace sizes the pieces of one shader's dispatches. The zero value knows of no limit.
type pace struct {
	limit int // groups in a piece
	quick int // the most groups that have run in one piece, well within the time
}

func (p *pace) piece() int {
	if p.limit == 0 {
		return largestPiece
	}
	return p.limit
}

// doubts reports whether a dispatch of that size is worth a timer query.
func (p *pace) doubts(groups int) bool { return groups > p.quick }

// learn follows the latest time, so a dispatch that something else delayed is soon forgotten.
func (p *pace) learn(groups int, took time.Duration) {
	fits := int(min(float64(groups)*longestDispatch.Seconds()/2/max(took, 1).Seconds(), largestPiece))
	if groups > p.piece() || took > longestDispatch {
		p.limit, p.quick = max(fits, smallestPiece), 0
	} else if fits >= groups {
		p.quick = max(p.quick, groups)
	}
}
