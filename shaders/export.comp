// An invocation writes two ranks.
layout(local_size_x = 256) in;

int rankAt(ivec2 p) { return p.y < job.Grid.Height ? (loadPoint(job.Grid, job.From, p) + SampleBias) >> (16 - job.Depth) : 0; }

void run() {
	int word = group * int(gl_WorkGroupSize.x) + thread;
	ivec2 p = divide(2 * word, job.Grid.Width), next = p.x + 1 < job.Grid.Width ? p + ivec2(1, 0) : ivec2(0, p.y + 1);
	if (p.y < job.Grid.Height) {
		store(job.To, word, pack16(ivec2(rankAt(p), rankAt(next))));
	}
}
