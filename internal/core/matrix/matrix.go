// Package matrix has the float32 operations that training spends its time in.
// Its products are small, at which gonum's are slow, and give the same bits with any instructions.
package matrix

// Tile is what the rows and columns of a product are rounded up to.
const Tile = 8

// Round returns the least multiple of Tile that is at least n.
func Round(n int) int { return (n + Tile - 1) &^ (Tile - 1) }

// A Matrix is a view of rows that are Stride apart.
type Matrix struct {
	Rows, Columns, Stride int
	Data                  []float32
}

// New returns a matrix of zeros.
func New(rows, columns int) Matrix {
	return Matrix{rows, columns, columns, make([]float32, rows*columns)}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Columns] }

// Slice returns a view of some columns.
func (m Matrix) Slice(first, columns int) Matrix {
	return Matrix{m.Rows, columns, m.Stride, m.Data[first:]}
}

// Transpose copies the transpose of from.
func (m Matrix) Transpose(from Matrix) {
	for i := range from.Rows {
		for j, v := range from.Row(i) {
			m.Data[j*m.Stride+i] = v
		}
	}
}

// Add adds a·b to m, whose sizes are multiples of Tile.
func (m Matrix) Add(a, b Matrix) { kernels.product(m, a.Data, a.Stride, 1, b) }

// AddTransposed adds aᵀ·b to m.
func (m Matrix) AddTransposed(a, b Matrix) { kernels.product(m, a.Data, 1, a.Stride, b) }

// Set makes m, which is not a view, a·b.
func (m Matrix) Set(a, b Matrix) {
	clear(m.Data)
	m.Add(a, b)
}

// Rectify zeroes each entry unless that of signs, which has the same stride, is positive.
func (m Matrix) Rectify(signs Matrix) { kernels.rectify(m, signs) }

type kernelSet struct {
	// product adds a·b to c, where entry (i, k) of a is a[i·aRow + k·aStep].
	product func(c Matrix, a []float32, aRow, aStep int, b Matrix)
	rectify func(m, signs Matrix)
}

// tiers lists the kernels that this CPU runs, from the plain ones. kernels is the fastest.
var (
	tiers   = []kernelSet{{product, rectify}}
	kernels = tiers[0]
)

func product(c Matrix, a []float32, aRow, aStep int, b Matrix) {
	for i := range c.Rows {
		for j := 0; j < c.Columns; j += Tile {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			for k := range b.Rows {
				// The conversions keep products and sums from being fused.
				f, v := a[i*aRow+k*aStep], (*[Tile]float32)(b.Data[k*b.Stride+j:])
				s0, s1, s2, s3 = s0+float32(f*v[0]), s1+float32(f*v[1]), s2+float32(f*v[2]), s3+float32(f*v[3])
				s4, s5, s6, s7 = s4+float32(f*v[4]), s5+float32(f*v[5]), s6+float32(f*v[6]), s7+float32(f*v[7])
			}
			for n, sum := range [Tile]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
				c.Data[i*c.Stride+j+n] += sum
			}
		}
	}
}

func rectify(m, signs Matrix) {
	for i := range m.Rows {
		row := m.Row(i)
		for j, sign := range signs.Row(i) {
			if !(sign > 0) {
				row[j] = 0
			}
		}
	}
}
