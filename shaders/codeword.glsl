// The graph and the posteriors of a job of belief propagation.
//
// The posteriors stay in shared memory, where word w of a column holds lanes w,
// w+16, w+32 and w+48. A circulant's shift then moves whole words, so a team of
// 16 invocations updates an edge, four checks each, and never shares a word.

const int ColumnWords = Lanes / 4;

shared uint posterior[MaxColumns * ColumnWords];

uint edgesAt() { return job.Graph + uint(3 * job.Rows + job.Layers); }
int rowEnd(int row) { return loadI32(job.Graph, 2 * job.Rows + row); }
int rowStart(int row) { return row == 0 ? 0 : rowEnd(row - 1); }
int layerEnd(int layer) { return loadI32(job.Graph, 3 * job.Rows + layer); }

// The syndrome's bits for word w of a row, in the sign bits.
uint syndromeOf(int row, int w) {
	uint low = load(job.Graph, 2 * row) >> w, high = load(job.Graph, 2 * row + 1) >> w;
	return (low & 1u) << 7 | (low >> 1 & 0x8000u) | (high & 1u) << 23 | (high << 15 & 0x80000000u);
}

// Both copies move a quarter of a column at a time, whose 16 bytes are a square to transpose.
// A limit of 0 leaves the beliefs as they are.
void loadPosterior(uint from, int limit) {
	for (int i = thread; i < 4 * job.Columns; i += Threads) {
		int at = (i >> 2) * ColumnWords + (i & 3);
		uvec4 v = transposeBytes(uvec4(load(from, at), load(from, at + 4), load(from, at + 8), load(from, at + 12)));
		for (int k = 0; k < 4; k++) {
			posterior[4 * i + k] = limit == 0 ? v[k] : pack8(clamp(unpackI8(v[k]), -limit, limit));
		}
	}
}

void storePosterior() {
	for (int i = thread; i < 4 * job.Columns; i += Threads) {
		uvec4 v = transposeBytes(uvec4(posterior[4 * i], posterior[4 * i + 1], posterior[4 * i + 2], posterior[4 * i + 3]));
		for (int k = 0; k < 4; k++) {
			store(job.Posterior, (i >> 2) * ColumnWords + (i & 3) + 4 * k, v[k]);
		}
	}
}

void storeWord() {
	for (int column = thread; column < job.Columns; column += Threads) {
		// Byte b of signs.x gathers lanes 16b to 16b+7, and of signs.y the next eight.
		uvec2 signs = uvec2(0u);
		for (int i = 0; i < 8; i++) {
			int w = (i + (column >> 1)) & 7; // spreads the columns over the banks
			signs |= (uvec2(posterior[column * ColumnWords + w], posterior[column * ColumnWords + w + 8]) & SignBits) >> (7 - w);
		}
		uvec4 bytes = transposeBytes(uvec4(signs, 0u, 0u));
		store(job.Word, 2 * column, bytes.x | bytes.y << 16);
		store(job.Word, 2 * column + 1, bytes.z | bytes.w << 16);
	}
}
