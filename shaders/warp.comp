// An invocation writes one word of a lattice. The four lattices take turns, since they read the same samples.
layout(local_size_x = 256) in;

int vectorOf(ivec2 block) {
	block = clamp(block, ivec2(0), ivec2(job.Field.Width, job.Field.Height) - 1);
	return loadI32(job.Field.At, block.y * job.Field.Width + block.x);
}

ivec2 extremeVector(ivec2 block) {
	int least = 0x7fffffff, most = ~least;
	for (int i = 0; i < 9; i++) {
		int v = vectorOf(block + ivec2(i % 3 - 1, i / 3 - 1));
		least = min(least, v);
		most = max(most, v);
	}
	return unpackVector(job.Follow == FollowLeast ? least : most);
}

ivec2 slant(ivec2 own, ivec2 neighbour) {
	ivec2 gap = unpackVector(vectorOf(neighbour)) - own;
	return abs(gap.x) + abs(gap.y) < SlantReach ? gap : ivec2(0);
}

ivec2 slantedVector(ivec2 p) {
	ivec2 block = p / FieldBlock, own = unpackVector(vectorOf(block));
	ivec2 other = block + (p & 2) - 1, w = abs(2 * (p & 3) - 3);
	ivec2 sum = w.x * (8 - w.y) * slant(own, ivec2(other.x, block.y)) + (8 - w.x) * w.y * slant(own, ivec2(block.x, other.y)) + w.x * w.y * slant(own, other);
	return own + ((sum + 32) >> 6);
}

int alongRow(int at, int fraction) {
	at = min(max(at, 0), job.Reference.Size - 2);
	return loadU16(job.Reference.At, at) * (4 - fraction) + loadU16(job.Reference.At, at + 1) * fraction;
}

int warped(ivec2 p, ivec2 v) {
	int at = referenceIndex(job.Reference, p << job.Grid.Level) + (v.x >> 2) + (v.y >> 4) * job.Reference.Stride;
	int value = alongRow(at, v.x & 3);
	if (job.BetweenRows != 0) {
		value += (alongRow(at + job.Reference.Stride, v.x & 3) - value) * (v.y & 15) >> 4;
	}
	return (value >> 1) - SampleBias;
}

void run() {
	int lattice = group & 3;
	PaddedWord w = paddedWord(job.Grid, latticePoints(job.Grid, lattice), (group >> 2) * int(gl_WorkGroupSize.x) + thread);
	if (!w.exists) {
		return;
	}
	// A word's two points are in one block.
	ivec2 first = 2 * w.first + latticeOffset(lattice), second = 2 * w.second + latticeOffset(lattice);
	ivec4 vectors = ivec4(0);
	if (job.Follow == FollowMatch) {
		vectors = ivec4(slantedVector(first), slantedVector(second));
	} else if (job.Follow != FollowNothing) {
		vectors = extremeVector(first / FieldBlock).xyxy;
	}
	store(latticeAt(job.Grid, job.Out, lattice), w.index, pack16(ivec2(warped(first, vectors.xy), warped(second, vectors.zw))));
}
