// The pixel model. A group takes as many points as it has room for the units of. In a
// layer, an invocation keeps the sums of four points and eight outputs in registers,
// so each weight that it unpacks serves four products, and each unit eight.
#define Threads 256
layout(local_size_x = Threads) in;

// kernel.Predict.GroupPoints, as a logarithm.
int findPointBits() {
	int end = contextPair() + ContextFeatures / 2, rows = end, spent = filteredTaps() >> 1;
	for (int l = 1, count = job.Network.LayerCount; l < count; l++) {
		spent = min(spent, end - (job.Network.Layers[l].Inputs >> 1));
		end += job.Network.Layers[l].Outputs >> 1;
	}
	rows = max(max(rows, end - spent), PredictWords / MaxPredictPoints);
	return findMSB(PredictWords) - findMSB(2 * rows - 1);
}

const int OutputPairs = OutputGroup / 2;

ivec4 sums[OutputGroup]; // for each output, those of the four points

void multiplyFour(int first, ivec4 even, ivec4 odd, ivec4 weights) {
	for (int o = 0; o < 4; o++) {
		sums[first + o] += even * bitfieldExtract(weights[o], 0, 16);
		sums[first + o] += odd * (weights[o] >> 16);
	}
}

// weights counts in the buffer's vectors.
void multiply(uint weights, int firstPair, int pairs, int point) {
	for (int o = 0; o < OutputGroup; o++) {
		sums[o] = ivec4(0);
	}
	int i = unitIndex(firstPair, point), stride = 1 << pointBits;
	for (uint end = weights + uint(2 * pairs); weights < end; weights += 2u, i = (i + stride) & (PredictWords - 1)) {
		ivec4 both = ivec4(units[i], units[i + 1], units[i + 2], units[i + 3]), even = bitfieldExtract(both, 0, 16), odd = both >> 16;
		multiplyFour(0, even, odd, ivec4(vectors_[weights]));
		multiplyFour(4, even, odd, ivec4(vectors_[weights + 1u]));
	}
}

void storeFour(int pair, int point, ivec4 values) {
	units[unitIndex(pair, point)] = pack16(values.xy);
	units[unitIndex(pair + 1, point)] = pack16(values.zw);
}

void storeBoth(int pair, int point, ivec4 even, ivec4 odd) {
	int at = unitIndex(pair, point);
	for (int i = 0; i < 4; i++) {
		units[at + i] = pack16(ivec2(even[i], odd[i]));
	}
}

ivec4 responsesOf(ivec4 sum, ivec4 shifts, ivec4 reciprocals) { return (clamp(sum >> shifts, -32768, 32767) * reciprocals + (1 << 14)) >> 15; }

void storeResponses(int pair, int point) {
	ivec4 shifts, reciprocals;
	for (int i = 0; i < 4; i++) {
		int contrast = contrastOf(point + i);
		shifts[i] = (contrast >> 6) + (WeightBits - UnitBits);
		reciprocals[i] = Reciprocals[contrast >> 3 & 7];
	}
	for (int k = 0; k < OutputPairs; k++) {
		ivec4 even = responsesOf(sums[2 * k], shifts, reciprocals), odd = responsesOf(sums[2 * k + 1], shifts, reciprocals);
		storeBoth(pair + k, point, even, odd);
		storeBoth(pair + k + (filterCount() >> 1), point, abs(even), abs(odd));
	}
}

void storeOutputs(int pair, int point, int least) {
	for (int k = 0; k < OutputPairs; k++) {
		storeBoth(pair + k, point, clamp(sums[2 * k] >> WeightBits, least, 32767), clamp(sums[2 * k + 1] >> WeightBits, least, 32767));
	}
}

// The whole group calls this together. It returns the first pair of the last layer's outputs, and their end.
ivec2 runNetwork() {
	int point = 4 * thread & ((1 << pointBits) - 1), first = 0, end = filteredTaps() >> 1;
	uint weights = (base_ + job.Weights) >> 2;
	for (int l = 0, count = job.Network.LayerCount; l < count; l++) {
		int pairs = job.Network.Layers[l].Inputs >> 1, outputs = job.Network.Layers[l].Outputs;
		for (int slice = 4 * thread >> pointBits; OutputGroup * slice < outputs; slice += 4 * Threads >> pointBits) {
			multiply(weights + uint(2 * slice * pairs), end - pairs, pairs, point);
			if (l == 0) {
				storeResponses(end + OutputPairs * slice, point);
			} else {
				storeOutputs(end + OutputPairs * slice, point, l == count - 1 ? -32768 : 0);
			}
		}
		weights += uint(pairs * outputs >> 2);
		first = end;
		end = l == 0 ? contextPair() + ContextFeatures / 2 : end + (outputs >> 1);
		syncShared();
	}
	return ivec2(first, end);
}

// The sum of gates times responses, in pairs.
int gated(int first, int end, int point) {
	int sum = 0;
	for (int pair = first, response = filteredTaps() >> 1; pair < end; pair++, response++) {
		ivec2 products = unitPair(pair, point) * unitPair(response, point);
		sum += products.x + products.y;
	}
	return sum;
}

// The parts of a point's mixture, in their order.
ivec4 mixtureOf(int point, int base, ivec2 outputs) {
	int contrast = contrastOf(point), rest = outputs.x + (filterCount() >> 1), offset = gated(outputs.x, rest, point) >> UnitBits;
	ivec2 oddsAndOffset = unitPair(rest + OutputOdds / 2, point);
	ivec2 gateAndClipping = unitPair(outputs.y - 1, point);
	int further = gated(rest + OutputGates / 2, outputs.y - 1, point) + gateAndClipping.x * unitPair((filteredTaps() >> 1) + 1, point).x;
	ivec2 offsets = offset + ivec2(0, oddsAndOffset.y + (further >> UnitBits));
	ivec2 halves = clamp(offsets, -32768, 32767) * (17 + 2 * (contrast >> 3 & 7)) >> (13 - (contrast >> 6));
	ivec2 scales = clamp((contrast >> 3) + ScaleBias + ((unitPair(rest + OutputScale / 2, point) + 64) >> 7), 8 * (16 - job.Depth), MaxScale);
	int odds = clamp((oddsAndOffset.x + 64) >> 7, -MaxOdds, MaxOdds), clipping = clamp(ClippingBias - (gateAndClipping.y >> 6), -MaxClipping, MaxClipping);
	return ivec4(min(max(base + ((halves + 1) >> 1), -SampleBias), job.Top), scales.x | scales.y << 8, odds & 255 | clipping * 256);
}

void run() {
	const int None = -1 << 20;
	pointBits = findPointBits();
	GridType grid = job.Grid;
	int point = thread & ((1 << pointBits) - 1), part = thread >> pointBits;
	ivec2 points = latticePoints(grid, job.Lattice), cell = divide((group << pointBits) + point, spanOf(grid));
	if (job.Half != BothHalves) {
		cell.y = 2 * cell.y + ((cell.x + job.Half - FirstHalf) & 1);
	}
	// Cells past the points repeat the work of one that is not.
	ivec2 inside = min(cell, points - 1);
	int base = readTaps(2 * int(base_) + inside.y * strideOf(grid) + inside.x, point, part, Threads >> pointBits);
	syncShared();
	if (part == 0) {
		finishFeatures(point, base);
	}
	syncShared();
	// Only these two outlast the network, whose sums need the registers.
	int target = cell.y < points.y ? cellIndex(grid, cell) >> 1 : None;
	base = cell == inside ? base : None;
	ivec2 outputs = runNetwork();
	if (part == 0) {
		storeFour(0, point, base != None ? mixtureOf(point, base, outputs) : ivec4(0));
	}
	syncShared();
	if (part >= MixtureParts || target == None) {
		return;
	}
	if (job.Half != BothHalves) { // a word has one point of each half
		uint others = job.Half == SecondHalf ? load(job.Mixtures[part], target) : 0u;
		store(job.Mixtures[part], target, bitfieldInsert(others, units[unitIndex(part >> 1, point)] >> 16 * (part & 1), 16 * (point & 1), 16));
	} else if ((point & 1) == 0) {
		ivec2 both = ivec2(units[unitIndex(part >> 1, point)], units[unitIndex(part >> 1, point + 1)]) >> 16 * (part & 1);
		store(job.Mixtures[part], target, pack16(both));
	}
}
