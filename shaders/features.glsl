// What the network sees of a point, as in cpu/features.go.

// A group's units, two to a word, in a row for each pair that has a column for each point.
// The rows are a ring, so the last layers may take the place of the taps.
shared uint units[PredictWords];

int pointBits; // the logarithm of the group's number of points

int unitIndex(int pair, int point) { return ((pair << pointBits) & (PredictWords - 1)) + point; }
ivec2 unitPair(int pair, int point) { return unpackI16(units[unitIndex(pair, point)]); }

int filterCount() { return job.Network.Layers[0].Outputs; }
int filteredTaps() { return job.Network.Layers[0].Inputs; }
int firstFeaturePair() { return (filteredTaps() >> 1) + filterCount(); }
int contextPair() { return firstFeaturePair() + (job.Network.GroupCount >> 1); }

int logarithm(int v) {
	int whole = findMSB(v);
	return 64 * whole + (v << 6 >> whole & 63);
}

int roundedMean(int a, int b) { return (a + b + 1) >> 1; }

// A cell counts the int16 of the whole buffer. It is returned in the high half, over garbage.
int highCell(int cell) { return int(words_[cell >> 1]) << (~cell << 4 & 16); }

int readTap(int tap, bool subtract, int offset) {
	int first = highCell(job.Cells[tap].First + offset);
	if (subtract) {
		return (first >> 17) - (highCell(job.Cells[tap].Second + offset) >> 17);
	}
	return first >> 16;
}

// The mean that a group which is not OnLastMean sets.
int meanOf(int group, int first, int offset) {
	if (job.Network.Groups[group].Centre != OnOwnMean) {
		return 0;
	}
	bool subtract = job.Network.Groups[group].Subtract != 0;
	return roundedMean(roundedMean(readTap(first, subtract, offset), readTap(first + 1, subtract, offset)),
		roundedMean(readTap(first + 2, subtract, offset), readTap(first + 3, subtract, offset)));
}

// Stores a group's centred taps, and returns its activity.
int readGroup(int group, int first, int mean, int offset, int point) {
	bool subtract = job.Network.Groups[group].Subtract != 0;
	int activity = 0, filtered = filteredTaps(), halved = int(!subtract);
	for (int tap = first, end = first + job.Network.Groups[group].Taps; tap < end; tap += 2) {
		ivec2 pair = clamp(ivec2(readTap(tap, subtract, offset), readTap(tap + 1, subtract, offset)) - mean, -32768, 32767);
		activity += (abs(pair.x) + abs(pair.y) + halved) >> halved;
		if (tap < filtered) {
			units[unitIndex(tap >> 1, point)] = pack16(pair);
		}
	}
	return min(activity, 65535);
}

// A point's invocations, its parts, take pairs of groups in turn, and leave their
// activities where their features will be. Part 0 returns the base.
int readTaps(int offset, int point, int part, int parts) {
	int base = 0, first = 0, mean = 0, activity = 0;
	ivec2 centring = ivec2(0); // the group that sets the mean, and its first tap
	bool known = false;
	for (int group = 0, count = job.Network.GroupCount; group < count; group++) {
		if (job.Network.Groups[group].Centre != OnLastMean) {
			centring = ivec2(group, first);
			known = false;
		}
		if ((group >> 1 & (parts - 1)) == part) {
			if (!known) {
				mean = meanOf(centring.x, centring.y, offset);
				known = true;
			}
			base = group == 0 ? mean : base;
			int before = activity;
			activity = readGroup(group, first, mean, offset, point);
			if ((group & 1) != 0) {
				units[unitIndex(firstFeaturePair() + (group >> 1), point)] = pack16(ivec2(before, activity));
			}
		}
		first += job.Network.Groups[group].Taps;
	}
	return base;
}

// Turns a point's activities into features, and adds the context.
void finishFeatures(int point, int base) {
	const int One = 1 << UnitBits;
	int first = firstFeaturePair(), pairs = job.Network.GroupCount >> 1, quantum = 1 << (16 - job.Depth), weighted = 0;
	for (int i = 0; i < pairs; i++) {
		ivec2 activities = unpackU16(units[unitIndex(first + i, point)]);
		weighted += job.Network.Groups[2 * i].Weight * activities.x + job.Network.Groups[2 * i + 1].Weight * activities.y;
	}
	int contrast = logarithm(min((weighted >> 6) + (quantum >> 1) + 2, MaxContrast));
	for (int i = 0; i < pairs; i++) {
		ivec2 activities = unpackU16(units[unitIndex(first + i, point)]) + (quantum >> 1) + 1;
		units[unitIndex(first + i, point)] = pack16(8 * (ivec2(logarithm(activities.x), logarithm(activities.y)) - contrast));
	}
	int headroom = min(logarithm(max(job.Top - base, 0) + quantum) - contrast - 3 * 64, 0), level = job.Grid.Level;
	units[unitIndex(first + pairs, point)] = pack16(ivec2(4 * (contrast - 64 * (16 - job.Depth)) - 512, 8 * headroom));
	units[unitIndex(first + pairs + 1, point)] = pack16(ivec2(base >> 5, 2 * One));
	units[unitIndex(first + pairs + 2, point)] = pack16(ivec2(level < 1 ? One : 0, level < 2 ? One : 0));
}

// The context holds it exactly.
int contrastOf(int point) { return ((unitPair(contextPair(), point).x + 512) >> 2) + 64 * (16 - job.Depth); }
