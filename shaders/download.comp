// Copies one Read from its program's memory to the staging buffer.

layout(local_size_x = 128) in;
layout(std430, binding = STAGING_BINDING) restrict buffer Staging { uint staging[]; };

void run() {
	int end = min((group + 1) * GroupWords, job.Words);
	for (int i = group * GroupWords + thread; i < end; i += int(gl_WorkGroupSize.x)) {
		staging[job.Staging + uint(i)] = load(job.Memory, i);
	}
}
