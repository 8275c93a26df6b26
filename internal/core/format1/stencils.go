package format1

import "slices"

type offset struct{ x, y int }

// taps has the offsets that each pass reads. The sets below index it.
var taps = [3][tapCount]offset{
	{
		{-1, -1}, {1, -1}, {-1, 1}, {1, 1}, {-1, -3}, {1, -3}, {-3, -1}, {3, -1}, {-3, 1}, {3, 1}, {-1, 3}, {1, 3}, {-3, -3}, {3, -3}, {-3, 3}, {3, 3},
		{0, 0}, {0, -1}, {-1, 0}, {1, 0}, {0, 1}, {0, -2}, {-2, 0}, {2, 0}, {0, 2},
	},
	{
		{0, -1}, {-1, 0}, {1, 0}, {0, 1}, {-1, -2}, {1, -2}, {-2, -1}, {2, -1}, {-2, 1}, {2, 1}, {-1, 2}, {1, 2}, {0, -3}, {-3, 0}, {3, 0}, {0, 3},
		{0, 0}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}, {0, -2}, {-2, 0}, {2, 0}, {0, 2},
	},
	{
		{0, -1}, {-1, 0}, {1, 0}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}, {-1, -2}, {1, -2}, {-2, -1}, {2, -1}, {-2, 1}, {2, 1}, {-1, 2}, {1, 2},
		{0, 0}, {0, -2}, {-2, 0}, {2, 0}, {0, 2}, {-2, -2}, {2, -2}, {-2, 2}, {2, 2},
	},
}

const tapCount = 25

var (
	near   = []int{0, 1, 2, 3}
	ring   = []int{4, 5, 6, 7, 8, 9, 10, 11}
	far    = []int{12, 13, 14, 15}
	centre = []int{16}
	around = []int{17, 18, 19, 20}
	wider  = []int{21, 22, 23, 24}
)

// What a line reads.
const (
	samples = iota
	misses  // the errors of earlier predictions
	matched
	rival
)

// A line is the groups that read one source and share a mean.
type line struct {
	source int
	// guide is 0 for the point's own channel, 1 for green and 2 for red.
	guide  int
	nudge  int
	groups []tapGroup
}

// A tapGroup is taps that have one activity.
type tapGroup struct {
	taps   []int
	weight int
	// against subtracts each value from that of the point's own samples.
	against bool
}

func plain(weight int, sets ...[]int) tapGroup {
	return tapGroup{slices.Concat(sets...), weight, false}
}

func against(weight int, sets ...[]int) tapGroup {
	return tapGroup{slices.Concat(sets...), weight, true}
}

// stencils has the lines of each role: with a reference and then without, by the number of guides.
var stencils = [2][3][]line{
	{
		{
			{samples, 0, 0, []tapGroup{plain(12, near), plain(2, ring), plain(0, far)}},
			{misses, 0, 0, []tapGroup{plain(0, near)}},
			{matched, 0, 0, []tapGroup{against(6, near), against(3, ring, far), plain(8, centre), plain(1, around, wider)}},
			{matched, 0, -2, []tapGroup{against(0, near), plain(0, centre)}},
			{matched, 0, 2, []tapGroup{against(0, near), plain(0, centre)}},
			{rival, 0, 0, []tapGroup{against(0, near), plain(0, centre)}},
		},
		{
			ownSamples, ownMisses, greenSamples, greenMiss,
			{matched, 0, 0, []tapGroup{against(2, near), against(0, ring), plain(0, centre), plain(0, around)}},
			{matched, 1, 0, []tapGroup{plain(0, near, centre, around, ring)}},
		},
		{
			ownSamples, ownMisses, greenSamples, greenMiss, redSamples, redMiss,
			{matched, 0, 0, []tapGroup{against(2, near), plain(0, centre, around)}},
			{matched, 1, 0, []tapGroup{plain(0, near, centre)}},
			{matched, 2, 0, []tapGroup{plain(0, near, centre)}},
			{rival, 0, 0, []tapGroup{plain(0, near, centre)}},
		},
	},
	{
		{
			{samples, 0, 0, []tapGroup{plain(12, near), plain(2, ring), plain(0, far)}},
			{misses, 0, 0, []tapGroup{plain(0, near), plain(2, ring), plain(0, far)}},
		},
		{ownSamples, ownMisses, greenSamples, greenMiss, greenMisses},
		{ownSamples, ownMisses, greenSamples, greenMiss, redSamples, redMiss, greenMisses},
	},
}

var (
	ownSamples   = line{samples, 0, 0, []tapGroup{plain(12, near), plain(2, ring)}}
	ownMisses    = line{misses, 0, 0, []tapGroup{plain(2, near)}}
	greenSamples = line{samples, 1, 0, []tapGroup{against(4, near), plain(6, centre), plain(0, around, ring)}}
	greenMiss    = line{misses, 1, 0, []tapGroup{plain(0, centre)}}
	greenMisses  = line{misses, 1, 0, []tapGroup{plain(0, near)}}
	redSamples   = line{samples, 2, 0, []tapGroup{against(4, near), plain(6, centre), plain(0, around)}}
	redMiss      = line{misses, 2, 0, []tapGroup{plain(0, centre)}}
)
