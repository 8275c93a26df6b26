package cpu

import "github.com/parallax/parallax/internal/core/kernel"

func init() { dealer{transpose, assemble, subtract}.register(Plain) }

// A dealer moves values between the order of a lattice and that of its codewords' bits.
// It takes a chunk of words at a time through a stage, which has a row for each lane.
type dealer struct {
	// transpose writes column i of Lanes rows, stride apart, at to[offsets[i]:]. There are a multiple of 8.
	transpose func(to []int16, offsets []int32, from []int16, stride int)
	// assemble joins the depth bits, stride words apart, of each slot into Lanes samples.
	assemble func(to []int16, words []uint64, slots []int32, stride, depth int)
	// subtract saturates a − b, for a multiple of RowStep cells.
	subtract func(out, a, b []int16)
}

func transpose(to []int16, offsets []int32, from []int16, stride int) {
	for i, offset := range offsets {
		for row := range kernel.Lanes {
			to[int(offset)+row] = from[row*stride+i]
		}
	}
}

func assemble(to []int16, words []uint64, slots []int32, stride, depth int) {
	for i, slot := range slots {
		for lane := range kernel.Lanes {
			to[i*kernel.Lanes+lane] = lowBits(words[slot:], stride, lane, depth, depth)
		}
	}
}

// lowBits is a sample as a plane holds it, with only its lowest bitplanes.
func lowBits(words []uint64, stride, lane, planes, depth int) int16 {
	rank := 0
	for plane := range planes {
		rank |= int(words[plane*stride]>>lane&1) << plane
	}
	return int16(rank<<(16-depth) - kernel.SampleBias)
}

func subtract(out, a, b []int16) {
	for i := range out {
		out[i] = int16(saturate16(int(a[i]) - int(b[i])))
	}
}

const (
	chunkWords  = 4 * kernel.Lanes
	stageStride = chunkWords + 32 // so that the rows do not share cache sets
)

type dealScratch struct {
	stage   [kernel.Lanes * stageStride]int16
	columns [kernel.Lanes * kernel.Lanes]int16
	slots   [chunkWords]int32
	offsets [chunkWords]int32
	pieces  []piece
}

// A piece is a run of a chunk's values that is contiguous in the stage and in the lattice. Where there are no points, cell is −1.
type piece struct{ stage, cell, length int32 }

var dealScratches pool[dealScratch]

func chunks(p kernel.Pass) int { return (p.Words() + chunkWords - 1) / chunkWords }

// locate finds the slots and the pieces of a chunk, and returns its number of words.
func (s *dealScratch) locate(g kernel.Grid, p kernel.Pass, chunk int) (count int) {
	first := chunk * chunkWords
	count = min(chunkWords, p.Words()-first)
	codeword, column := int32(first)%p.Codewords, int32(first)/p.Codewords
	for i := range count {
		s.slots[i] = codeword*p.Columns + column
		if codeword++; codeword == p.Codewords {
			codeword, column = 0, column+1
		}
	}
	s.pieces = s.pieces[:0]
	for lane, r := range p.Runs(first, count) {
		cell := g.Cell(r.X, r.Y)
		if r.Y < 0 {
			cell = -1
		}
		s.pieces = append(s.pieces, piece{int32(lane*stageStride + r.Word), int32(cell), int32(r.Length)})
	}
	return count
}

func (d dealer) register(tier Tier) {
	registerParts(tier, func(j *kernel.Deal) int { return chunks(j.Pass) }, d.deal)
	gather, finish := partOf(d.gather), partOf(d.finish)
	register(tier, func(m *machine, j *kernel.Commit) {
		m.spread(j, chunks(j.Pass), gather)
		m.spread(j, finishBands(j), finish)
	})
}

// beyondPoints is the mixture of the bits that have no point.
var beyondPoints = [kernel.MixtureParts]int16{
	kernel.MixtureMean: -kernel.SampleBias, kernel.MixtureSecondMean: -kernel.SampleBias, kernel.MixtureOdds: kernel.MaxClipping << 8,
}

func (d dealer) deal(m *machine, j *kernel.Deal, chunk int) {
	const columnCells = kernel.ColumnMixtureBytes / 2
	s := dealScratches.take()
	defer dealScratches.Put(s)
	count, out := s.locate(j.Grid, j.Pass, chunk), view[int16](m, j.Out, j.Pass.Words()*columnCells)
	for i, slot := range s.slots[:count] {
		s.offsets[i] = slot * columnCells
	}
	whole := count &^ 7
	for part, at := range j.Mixtures {
		cells := view[int16](m, at, j.Grid.LatticeCells())
		for _, p := range s.pieces {
			if p.cell < 0 {
				fill(s.stage[p.stage:][:p.length], beyondPoints[part])
			} else {
				copy(s.stage[p.stage:][:p.length], cells[p.cell:])
			}
		}
		d.transpose(out[part*kernel.Lanes:], s.offsets[:whole], s.stage[:], stageStride)
		transpose(out[part*kernel.Lanes:], s.offsets[whole:count], s.stage[whole:], stageStride)
	}
}

// gather writes a chunk's samples to the lattice.
func (d dealer) gather(m *machine, j *kernel.Commit, chunk int) {
	s := dealScratches.take()
	defer dealScratches.Put(s)
	count, words := s.locate(j.Grid, j.Pass, chunk), view[uint64](m, j.Words, int(j.Depth)*j.Pass.Words())
	for lane := range kernel.Lanes {
		s.offsets[lane] = int32(lane * stageStride)
	}
	for first := 0; first < count; first += kernel.Lanes {
		d.assemble(s.columns[:], words, s.slots[first:min(first+kernel.Lanes, count)], j.Pass.Words(), int(j.Depth))
		d.transpose(s.stage[first:], s.offsets[:kernel.Lanes], s.columns[:], kernel.Lanes)
	}
	cells := view[int16](m, j.Samples, j.Grid.LatticeCells())
	for _, p := range s.pieces {
		if p.cell >= 0 {
			copy(cells[p.cell:], s.stage[p.stage:][:p.length])
		}
	}
}

func finishBands(j *kernel.Commit) int { return bands(int(j.Pass.Down), j.Grid.Span(), 1<<15) }

// finish gives a band of the lattice its errors and its padding.
func (d dealer) finish(m *machine, j *kernel.Commit, part int) {
	across, down := int(j.Pass.Across), int(j.Pass.Down)
	samples, means, errors := latticeOf(m, j.Grid, j.Samples, across, down), latticeOf(m, j.Grid, j.Means, across, down), latticeOf(m, j.Grid, j.Errors, across, down)
	for y, end := band(down, finishBands(j), part); y < end; y++ {
		d.subtract(errors.row(y), samples.row(y), means.row(y))
		for x := ^y & 1; j.Half == kernel.FirstHalf && x < across; x += 2 {
			errors.row(y)[x] = 0
		}
		samples.pad(y)
		errors.pad(y)
	}
}
