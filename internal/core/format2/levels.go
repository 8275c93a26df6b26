package format2

import "github.com/parallax/parallax/internal/core/stream"

// The forms of a list of levels.
const (
	everyLevel = iota // from 0 to the highest that the image allows
	levelRuns         // runs of equal steps
	levelGaps         // each gap, as a multiple of a unit; with no low bits that is a bitmap
	levelForms        // added to the form if strays follow
)

const lowBitsSize = 4

// AppendLevels writes a channel's levels and strays.
func AppendLevels(b []byte, l, strays stream.Levels, highest int) []byte {
	form := len(b)
	if b = appendShortest(b, l, highest); len(strays) > 0 {
		b[form] += levelForms
		b = appendRuns(b, strays)
	}
	return b
}

func appendShortest(b []byte, l stream.Levels, highest int) []byte {
	if len(l) == highest+1 {
		return append(b, everyLevel)
	}
	const fewRuns = 16 // bytes
	list := appendRuns([]byte{levelRuns}, l)
	if len(list) > fewRuns {
		if gaps := appendGaps([]byte{levelGaps}, l); len(gaps) < len(list) {
			list = gaps
		}
	}
	return append(b, list...)
}

func readLevels(r *stream.Reader, s *stream.Stream, channel int) {
	room, highest := s.RoomForLevels(channel), stream.HighestSample(&s.Image)
	form := r.Number("form of levels", 2*levelForms-1)
	switch form % levelForms {
	case everyLevel:
		s.Levels[channel] = room.AppendSteps(0, 1, highest)
	case levelRuns:
		s.Levels[channel] = r.Runs(room, highest)
	default:
		s.Levels[channel] = readGaps(r, room, highest)
	}
	if form < levelForms {
		return
	}
	if s.Strays[channel] = r.Runs(s.RoomForStrays(channel), highest); len(s.Levels[channel])+len(s.Strays[channel]) > highest+1 {
		r.Fail(stream.ErrLevels)
	}
}

func appendRuns(b []byte, l stream.Levels) []byte {
	b = appendNumbers(b, len(l)-1, int(l[0]))
	for i := 1; i < len(l); {
		step, run := l[i]-l[i-1], 1
		for i+run < len(l) && l[i+run]-l[i+run-1] == step {
			run++
		}
		if i += run; run == 1 {
			b = appendNumbers(b, 2*int(step-1))
		} else {
			b = appendNumbers(b, 2*int(step-1)+1, run)
		}
	}
	return b
}

func appendGaps(b []byte, l stream.Levels) []byte {
	unit := l.Unit()
	meanGap := (l.Last() - int(l[0])) / unit / (len(l) - 1)
	var w stream.BitWriter
	w.Shortest(lowBitsSize, 1<<lowBitsSize, func(w *stream.BitWriter, low int) bool {
		if 1<<low > meanGap || 4<<low < meanGap { // no other comes near
			return false
		}
		for i := 1; i < len(l); i++ {
			gap := int(l[i]-l[i-1])/unit - 1
			w.Unary(gap >> low)
			w.Bits(gap, low)
		}
		return true
	})
	return append(appendNumbers(b, len(l)-1, int(l[0]), unit-1), w.Bytes...)
}

func readGaps(r *stream.Reader, l stream.Levels, highest int) stream.Levels {
	gaps := r.Number("number of levels", highest)
	l = append(l, uint16(r.Number("first level", highest)))
	unit, low := 1+r.Number("unit of levels", highest), r.Bits(lowBitsSize)
	for ; gaps > 0 && r.Err() == nil; gaps-- {
		gap := r.Unary(highest) << low
		level := l.Last() + unit*(1+gap+r.Bits(low))
		if level > highest {
			r.Fail(stream.ErrLevels)
		}
		l = append(l, uint16(level))
	}
	r.Align()
	return l
}
