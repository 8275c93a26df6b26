// The job's kernel.Pass.

int passWords() { return job.Pass.Codewords * job.Pass.Columns; }

// This is not yet reduced modulo the words.
int skewOf(int lane) { return 5 * lane * (lane + 1) >> 1; }

int slotOf(int word) {
	ivec2 place = divide(word, job.Pass.Codewords);
	return place.x * job.Pass.Columns + place.y;
}
