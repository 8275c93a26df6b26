//go:build (amd64 || arm64) && !purego

package matrix

type tile struct {
	columns int
	add     func(c *float32, cRow int, a *float32, aRow, aStep int, b *float32, bRow, k int)
}

// tiles lists the widest first.
type tiles []tile

func (t tiles) product(c Matrix, a []float32, aRow, aStep int, b Matrix) {
	_, _, _ = c.Row(c.Rows-1), b.Data[(b.Rows-1)*b.Stride+c.Columns-1], a[(c.Rows-1)*aRow+(b.Rows-1)*aStep]
	j := 0
	for _, tile := range t {
		for ; j+tile.columns <= c.Columns; j += tile.columns {
			for i := 0; i < c.Rows; i += Tile {
				tile.add(&c.Data[i*c.Stride+j], 4*c.Stride, &a[i*aRow], 4*aRow, 4*aStep, &b.Data[j], 4*b.Stride, b.Rows)
			}
		}
	}
}

type rectifier func(values, signs *float32, rows, rowBytes, tiles int)

func (rectifyRows rectifier) rectify(m, signs Matrix) {
	_, _ = m.Row(m.Rows-1), signs.Row(m.Rows-1)
	rectifyRows(&m.Data[0], &signs.Data[0], m.Rows, 4*m.Stride, m.Columns/Tile)
}
