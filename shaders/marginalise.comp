// An invocation computes the four priors of one word, as cpu/marginalise.go does each.
layout(local_size_x = 256) in;

const int ColumnWords = Lanes / 4;

// twiceSoftPlus, before its last shift.
ivec4 cubic(ivec4 x) {
	ivec4 t = max(CostReach - x, 0);
	return (t * t >> 2) * t;
}

ivec4 eitherCost(ivec4 a, ivec4 b) { return min(a, b) - (cubic(abs(a - b)) >> 17); }

ivec4 logistic(ivec4 z) { return z + (cubic(z) >> 16); }

ivec4 wrappedCost(ivec4 z, ivec4 period) { return eitherCost(eitherCost(logistic(z), logistic(period - z)), period + z); }

// The table fits two words, so lanes need not queue for it.
int halfPeriod(int sharpness) {
	uint entries = (sharpness & 4) == 0 ? pack8(ivec4(HalfPeriods[0], HalfPeriods[1], HalfPeriods[2], HalfPeriods[3]))
		: pack8(ivec4(HalfPeriods[4], HalfPeriods[5], HalfPeriods[6], HalfPeriods[7]));
	return int(bitfieldExtract(entries, 8 * (sharpness & 3), 8)) << (sharpness >> 3);
}

struct Costs {
	ivec4 near, far, sharpness;
};

Costs componentCosts(ivec4 gap, ivec4 scale) {
	ivec4 sharpness = max(ScaleBias + 8 * (17 - job.Depth + job.Plane) - FlatScale - scale, 0), capped = min(sharpness, MaxSharpness);
	ivec4 halfway = ivec4(halfPeriod(capped.x), halfPeriod(capped.y), halfPeriod(capped.z), halfPeriod(capped.w));
	ivec4 z = abs(gap << (job.Depth + 15 - job.Plane) >> 16) * halfway >> 15;
	return Costs(wrappedCost(z, 2 * halfway), wrappedCost(halfway - z, 2 * halfway), sharpness);
}

ivec4 partOf(int word, int part) {
	int at = (word / ColumnWords * MixtureParts + part) * (Lanes / 2) + word % ColumnWords * 2;
	return ivec4(unpackI16(load(job.Mixtures, at)), unpackI16(load(job.Mixtures, at + 1)));
}

// Eight planes, from the first, of a word's four lanes: a byte for each.
ivec4 planeBytes(int word, int first) {
	uint bytes = 0u;
	for (int plane = first; plane < min(job.Plane, first + 8); plane++) {
		uint bits = bitfieldExtract(load(job.Words, plane * job.PlaneStride + (word >> 3)), 4 * (word & 7), 4);
		bytes |= (bits * 0x204081u & 0x01010101u) << (plane - first);
	}
	return unpackU8(bytes);
}

void run() {
	int word = group * int(gl_WorkGroupSize.x) + thread;
	if (word >= job.Columns * ColumnWords) {
		return;
	}
	int topBit = job.Top >> job.Plane & 1;
	ivec4 rank = planeBytes(word, 0) | planeBytes(word, 8) << 8 | topBit << job.Plane, near = (rank << (16 - job.Depth)) - SampleBias;
	ivec4 scales = partOf(word, MixtureScales), odds = partOf(word, MixtureOdds);
	Costs a = componentCosts(near - partOf(word, MixtureMean), scales & 255), b = componentCosts(near - partOf(word, MixtureSecondMean), scales >> 8 & 255);
	ivec4 handicap = 8 * bitfieldExtract(odds, 0, 8) + ((a.sharpness - b.sharpness) * 355 >> 6);
	ivec4 clipping = 8 * (odds >> 8) + ((a.sharpness + (FlatScale - 8 * (job.Plane + 1))) * 355 >> 6);
	clipping += min(rank ^ (job.Top & ((2 << job.Plane) - 1)), 1) * Unreachable;
	ivec4 belief = eitherCost(a.far, b.far + handicap) - eitherCost(eitherCost(a.near, b.near + handicap), clipping);
	store(job.Prior, word, pack8((1 - 2 * topBit) * clamp((belief + 4) >> 3, -MaxPrior, MaxPrior)));
}
