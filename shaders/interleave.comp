// An invocation writes one word of the finer grid's lattice 0.
layout(local_size_x = 256) in;

void run() {
	ivec2 points = latticePoints(job.Finer, 0);
	GridType coarser = GridType(points.x, points.y, job.Finer.Level + 1);
	PaddedWord w = paddedWord(job.Finer, points, group * int(gl_WorkGroupSize.x) + thread);
	if (w.exists) {
		store(job.To, w.index, pack16(ivec2(loadPoint(coarser, job.From, w.first), loadPoint(coarser, job.From, w.second))));
	}
}
