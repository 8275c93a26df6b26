package imagefile

// The filters that a PNG row may have.
const (
	filterNone = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// paeth returns whichever of a byte's left, upper and upper-left neighbours is nearest
// to left + upper - corner. It compiles without branches, which noise would make unpredictable.
func paeth(left, upper, corner int32) int32 {
	threshold, low, high := 3*corner-upper-left, min(left, upper), max(left, upper)
	if high <= threshold {
		corner = low
	}
	if threshold <= low {
		corner = high
	}
	return corner
}

// paethRow filters a row whose pixels have step bytes.
func paethRow(dst, row, above []byte, step int) {
	for i := range step {
		dst[i] = row[i] - above[i]
	}
	dst = dst[step:]
	here, left, upper, corner := row[step:][:len(dst)], row[:len(dst)], above[step:][:len(dst)], above[:len(dst)]
	for i := range dst {
		dst[i] = here[i] - byte(paeth(int32(left[i]), int32(upper[i]), int32(corner[i])))
	}
}

// unfilter undoes a filter in place, and reports whether there is such a filter.
func unfilter(filter byte, row, above []byte, step int) bool {
	above = above[:len(row)]
	switch filter {
	case filterNone:
	case filterSub:
		accumulate(row, step, 8)
	case filterUp:
		for i := range row {
			row[i] += above[i]
		}
	case filterAverage:
		for i := range step {
			row[i] += above[i] / 2
		}
		here := row[step:]
		left, upper := row[:len(here)], above[step:][:len(here)]
		for i := range here {
			here[i] += byte((uint(left[i]) + uint(upper[i])) / 2)
		}
	case filterPaeth:
		unfilterPaeth(row, above, step)
	default:
		return false
	}
	return true
}

func unfilterPaeth(row, above []byte, step int) {
	if above = above[:len(row)]; step == 1 { // each byte waits for the last, which is best kept in a register
		var left, corner int32
		for i, v := range row {
			upper := int32(above[i])
			v += byte(paeth(left, upper, corner))
			row[i], left, corner = v, int32(v), upper
		}
		return
	}
	for i := range step {
		row[i] += above[i]
	}
	here := row[step:]
	left, upper, corner := row[:len(here)], above[step:][:len(here)], above[:len(here)]
	for i := range here {
		here[i] += byte(paeth(int32(left[i]), int32(upper[i]), int32(corner[i])))
	}
}
