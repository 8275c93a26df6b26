// The job's kernel.Pass.

int passWords() { return job.Pass.Codewords * job.Pass.Columns; }

// This is not yet reduced modulo the words.
int skewOf(int lane) { return 3 * lane * (lane + 1); }

int pitch() { return job.Pass.Across | int(job.Pass.Codewords > 1); }

int slotOf(int word) {
	ivec2 place = divide(word, job.Pass.Codewords);
	return place.x * job.Pass.Columns + place.y;
}
