// An invocation writes one word of the samples, and one of the errors.
layout(local_size_x = 256) in;

// A point's sample and its error.
ivec2 committed(ivec2 p) {
	int words = passWords(), rank = 0;
	ivec2 place = divide(p.y * pitch() + p.x, words);
	int lane = place.y, word = place.x - divide(skewOf(lane), words).x;
	int at = 2 * slotOf(word < 0 ? word + words : word) + (lane >> 5);
	for (int plane = 0; plane < job.Depth; plane++) {
		rank |= int(load(job.Words, 2 * plane * words + at) >> (lane & 31) & 1u) << plane;
	}
	int value = (rank << (16 - job.Depth)) - SampleBias;
	bool later = job.Half == FirstHalf && ((p.x + p.y) & 1) != 0;
	return ivec2(value, later ? 0 : saturate16(value - loadI16(job.Means, cellIndex(job.Grid, p))));
}

void run() {
	PaddedWord w = paddedWord(job.Grid, ivec2(job.Pass.Across, job.Pass.Down), group * int(gl_WorkGroupSize.x) + thread);
	if (w.exists) {
		ivec2 first = committed(w.first), second = committed(w.second);
		store(job.Samples, w.index, pack16(ivec2(first.x, second.x)));
		store(job.Errors, w.index, pack16(ivec2(first.y, second.y)));
	}
}
