// Copies one Write from the staging buffer to its program's memory.

layout(local_size_x = 128) in;
layout(std430, binding = STAGING_BINDING) restrict buffer Staging { uint staging[]; };

void run() {
	int end = min((group + 1) * GroupWords, job.Words);
	for (int i = group * GroupWords + thread; i < end; i += int(gl_WorkGroupSize.x)) {
		store(job.Memory, i, staging[job.Staging + uint(i)]);
	}
}
