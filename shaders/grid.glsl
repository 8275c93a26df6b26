// kernel.Grid, kernel.Reference and kernel.Vector, as their methods in Go have them.

int saturate16(int v) { return clamp(v, -32768, 32767); }

// The remainder and the quotient of numbers that are not negative.
ivec2 divide(int n, int by) {
	int quotient = int(uint(n) / uint(by));
	return ivec2(n - quotient * by, quotient);
}

ivec2 latticeOffset(int lattice) { return ivec2(lattice & 1, lattice >> 1); }
ivec2 latticePoints(GridType g, int lattice) { return (ivec2(g.Width, g.Height) + 1 - latticeOffset(lattice)) >> 1; }
int spanOf(GridType g) { return (((g.Width + 1) >> 1) + RowStep - 1) & -RowStep; }
int strideOf(GridType g) { return spanOf(g) + RowStep; }
int cellIndex(GridType g, ivec2 cell) { return RowStep + (cell.y + GridPad) * strideOf(g) + cell.x; }
int insideRow(GridType g, int y) { return max(min(max(y, y & 1), g.Height - 1 - ((g.Height - 1 - y) & 1)), 0); }

uint latticeAt(GridType g, uint plane, int lattice) {
	ivec2 points = latticePoints(g, lattice);
	int cells = cellIndex(g, ivec2(0, ((g.Height + 1) >> 1) + GridPad));
	return min(points.x, points.y) == 0 ? plane : plane + uint(lattice * cells >> 1);
}

int loadPoint(GridType g, uint plane, ivec2 p) { return loadI16(latticeAt(g, plane, (p.y & 1) << 1 | (p.x & 1)), cellIndex(g, p >> 1)); }

// One word of a lattice with its padding: where it is stored, and the two points that it holds or repeats.
struct PaddedWord {
	bool exists;
	int index;
	ivec2 first, second;
};

PaddedWord paddedWord(GridType g, ivec2 points, int number) {
	ivec2 cell = divide(number, (spanOf(g) >> 1) + GridPad) * ivec2(2, 1) - GridPad;
	return PaddedWord(min(points.x, points.y) > 0 && cell.y < points.y + GridPad, cellIndex(g, cell) >> 1,
		min(max(cell, 0), points - 1), min(max(cell + ivec2(1, 0), 0), points - 1));
}

#define referenceIndex(reference, p) (reference.Origin + (p).x * reference.StepX + (p).y * reference.StepY)

// A vector's shift and rise.
ivec2 unpackVector(int v) { return ivec2(v >> RiseBits, bitfieldExtract(v, 0, RiseBits)); }
