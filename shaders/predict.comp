// The pixel model. A group takes as many points as it has room for the units of. In a
// layer, an invocation keeps the sums of four points and four outputs in registers,
// so each weight and each unit that it unpacks serves four products.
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

ivec4 sums[4]; // for each output, those of the four points

void multiply(uint weights, int firstPair, int pairs, int slice, int point) {
	sums = ivec4[](ivec4(0), ivec4(0), ivec4(0), ivec4(0));
	int at = (slice >> 1) * pairs * 2 + (slice & 1);
	for (int pair = firstPair; pair < firstPair + pairs; pair++, at += 2) {
		int i = unitIndex(pair, point);
		ivec4 both = ivec4(units[i], units[i + 1], units[i + 2], units[i + 3]), even = bitfieldExtract(both, 0, 16), odd = both >> 16;
		ivec4 w = ivec4(load4(weights, at));
		for (int o = 0; o < 4; o++) {
			sums[o] += even * bitfieldExtract(w[o], 0, 16);
			sums[o] += odd * (w[o] >> 16);
		}
	}
}

void storeFour(int pair, int point, ivec4 values) {
	units[unitIndex(pair, point)] = pack16(values.xy);
	units[unitIndex(pair + 1, point)] = pack16(values.zw);
}

ivec4 sumsOf(int i) { return ivec4(sums[0][i], sums[1][i], sums[2][i], sums[3][i]); }

void storeResponses(int pair, int point) {
	for (int i = 0; i < 4; i++) {
		int contrast = contrastOf(point + i);
		ivec4 scaled = clamp(sumsOf(i) >> ((contrast >> 6) + WeightBits - UnitBits), -32768, 32767);
		ivec4 responses = (scaled * Reciprocals[contrast >> 3 & 7] + (1 << 14)) >> 15;
		storeFour(pair, point + i, responses);
		storeFour(pair + (filterCount() >> 1), point + i, abs(responses));
	}
}

// The whole group calls this together. It returns the first pair of the last layer's outputs, and their end.
ivec2 runNetwork() {
	int point = 4 * thread & ((1 << pointBits) - 1), first = 0, end = filteredTaps() >> 1;
	uint weights = job.Weights;
	for (int l = 0, count = job.Network.LayerCount; l < count; l++) {
		int pairs = job.Network.Layers[l].Inputs >> 1, outputs = job.Network.Layers[l].Outputs, least = l == count - 1 ? -32768 : 0;
		for (int slice = 4 * thread >> pointBits; 4 * slice < outputs; slice += 4 * Threads >> pointBits) {
			multiply(weights, end - pairs, pairs, slice, point);
			if (l == 0) {
				storeResponses(end + 2 * slice, point);
			} else {
				for (int i = 0; i < 4; i++) {
					storeFour(end + 2 * slice, point + i, clamp(sumsOf(i) >> WeightBits, least, 32767));
				}
			}
		}
		weights += uint(pairs * outputs);
		first = end;
		end = l == 0 ? contextPair() + ContextFeatures / 2 : end + (outputs >> 1);
		syncShared();
	}
	return ivec2(first, end);
}

int gated(int first, int end, int point) {
	int sum = 0;
	for (int pair = first, response = filteredTaps() >> 1; pair < end; pair++, response++) {
		ivec2 products = unitPair(pair, point) * unitPair(response, point);
		sum += products.x + products.y;
	}
	return sum >> UnitBits;
}

// The parts of a point's mixture, in their order.
ivec4 mixtureOf(int point, int base, ivec2 outputs) {
	int contrast = contrastOf(point), rest = outputs.x + (filterCount() >> 1), offset = gated(outputs.x, rest, point);
	ivec2 oddsAndOffset = unitPair(rest + OutputOdds / 2, point);
	ivec2 offsets = offset + ivec2(0, oddsAndOffset.y + gated(rest + OutputGates / 2, outputs.y, point));
	ivec2 halves = clamp(offsets, -32768, 32767) * (17 + 2 * (contrast >> 3 & 7)) >> (13 - (contrast >> 6));
	ivec2 scales = clamp((contrast >> 3) + ScaleBias + ((unitPair(rest + OutputScale / 2, point) + 64) >> 7), 8 * (16 - job.Depth), MaxScale);
	return ivec4(min(max(base + ((halves + 1) >> 1), -SampleBias), job.Top), scales.x | scales.y << 8, clamp(oddsAndOffset.x >> 4, -MaxOdds, MaxOdds));
}

void run() {
	pointBits = findPointBits();
	GridType grid = job.Grid;
	int point = thread & ((1 << pointBits) - 1), part = thread >> pointBits;
	ivec2 points = latticePoints(grid, job.Lattice), cell = divide((group << pointBits) + point, spanOf(grid));
	// Cells past the points repeat the work of one that is not.
	ivec2 inside = min(cell, points - 1);
	int base = readTaps(inside.y * strideOf(grid) + inside.x, point, part, Threads >> pointBits);
	syncShared();
	if (part == 0) {
		finishFeatures(point, base);
	}
	syncShared();
	ivec2 outputs = runNetwork();
	if (part == 0) {
		storeFour(0, point, cell == inside ? mixtureOf(point, base, outputs) : ivec4(0));
	}
	syncShared();
	if (part < MixtureParts && (point & 1) == 0 && cell.y < points.y) {
		ivec2 both = ivec2(units[unitIndex(part >> 1, point)], units[unitIndex(part >> 1, point + 1)]) >> 16 * (part & 1);
		store(job.Mixtures[part], cellIndex(grid, cell) >> 1, pack16(both));
	}
}
