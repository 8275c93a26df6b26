// An invocation tries two shifts of every span of one block, with no barrier
// between spans. The block's invocations then compare their best. Spans start
// on even samples, so the two shifts read one word.
//
// Spans are numbered in the order that cpu/track.go tries them, so the least
// key, made of the cost, the number and the shift, is the match that it keeps.
layout(local_size_x = 128) in;

const int BlockThreads = SpanShifts / 2, Blocks = int(gl_WorkGroupSize.x) / BlockThreads;
const int SweepNumber = Candidates.length() / 2, ShiftBits = 5, CostShift = ShiftBits + NumberBits;

// For each point: its word of the reference, and what the step from the point before adds to the change in each half of a word.
shared ivec3 window[Blocks][MaxWindow + 1];
shared ivec2 candidates[Blocks][SweepNumber]; // each span's first shift and its rise
shared ivec3 searches[Blocks];                // a bit for each candidate that is to be tried, and the place where the sweep starts
shared uint bestKeys[Blocks][3]; // of the search, the row above and the row below
shared uint spanCosts[Blocks][3][BlockThreads];

int slot, lane, windowSize;
ivec2 block, shifts;

struct Span {
	int first, rise;
	bool swept;
};

int spanCentre(int shift) { return (shift + 4) >> 3 << 1; }

ivec2 findCandidate(int n) {
	ivec2 size = ivec2(job.Previous.Width, job.Previous.Height), offset = ivec2(Candidates[2 * n], Candidates[2 * n + 1]);
	ivec2 entry = clamp((block >> ((job.Previous.Level - job.Grid.Level) & 1)) + offset, ivec2(0), size - 1);
	ivec2 vector = unpackVector(loadI32(job.Previous.At, entry.y * size.x + entry.x));
	return ivec2(spanCentre(vector.x) - SpanShifts / 2, ((vector.y + 8) >> 4) * job.KeepRises);
}

// One invocation plans its block's search.
ivec3 planSearch() {
	int tried = 0;
	if (job.Previous.Width > 0) {
		ivec2 found[SweepNumber];
		for (int n = 0; n < SweepNumber; n++) {
			candidates[slot][n] = found[n] = findCandidate(n);
			bool novel = true;
			for (int earlier = 0; earlier < n; earlier++) {
				bool near = found[n].y == found[earlier].y && abs(found[n].x - found[earlier].x) <= SpanReach;
				novel = novel && !(near && (tried >> earlier & 1) != 0);
			}
			tried |= int(novel) << n;
		}
	}
	uint start = uint((3 * block.x + 5 * block.y + job.Turn) * job.Swept) % uint(job.Range.Spans * job.Range.Rises);
	return ivec3(tried, divide(int(start), job.Range.Spans));
}

Span sweptSpan(ivec2 place) { return Span(job.Range.FirstShift + SpanShifts * place.x, job.Range.FirstRise + place.y, true); }

ivec2 nextPlace(ivec2 place) { return place.x + 1 < job.Range.Spans ? ivec2(place.x + 1, place.y) : ivec2(0, place.y + 1 < job.Range.Rises ? place.y + 1 : 0); }

Span candidate(int number) { return Span(candidates[slot][number].x, candidates[slot][number].y, false); }

Span spanNumbered(int number) {
	if (number < SweepNumber) {
		return candidate(number);
	} else {
		ivec2 along = divide(searches[slot].y + number - SweepNumber, job.Range.Spans);
		return sweptSpan(ivec2(along.x, divide(searches[slot].z + along.y, job.Range.Rises).x));
	}
}

uint reference; // this invocation's word of the first span, in the whole buffer
int offset, lastSpan, last;
ivec2 costs;

int samplesAt(int word) { return int(words_[reference + uint(clamp(word + offset, 0, lastSpan))]); }

void addStep(int i) {
	ivec3 point = window[slot][i];
	int next = samplesAt(point.x), change = next - last;
	costs += min(abs(ivec2(bitfieldExtract(change + point.y, 0, 16), (change + point.z) >> 16)), MismatchCap) >> MismatchShift;
	last = next;
}

ivec2 costsOf(Span span) {
	offset = (span.first + span.rise * job.Reference.Stride) >> 1;
	costs = span.swept ? ivec2(SweepPenalty) : SlopePenalty * abs(shifts - SpanShifts / 2);
	last = samplesAt(window[slot][0].x);
	int i = 1;
	for (; i + 4 <= windowSize; i += 4) {
		addStep(i);
		addStep(i + 1);
		addStep(i + 2);
		addStep(i + 3);
	}
	for (; i < windowSize; i++) {
		addStep(i);
	}
	return costs;
}

ivec2 windowPoint(int i) { return FieldBlock * block + ivec2(job.Window[i].X, job.Window[i].Y); }

void loadWindow() {
	GridType grid = job.Grid;
	for (int i = lane; i < windowSize; i += BlockThreads) {
		ivec2 p = windowPoint(i);
		int rise = (loadPoint(grid, job.Samples, p) >> 1) - (loadPoint(grid, job.Samples, windowPoint(max(i - 1, 0))) >> 1);
		// Samples have 15 bits, so adding 2^15 to the low half keeps it from borrowing.
		window[slot][i] = ivec3(referenceIndex(job.Reference, ivec2(p.x, insideRow(grid, p.y)) << grid.Level) >> 1, -rise, 0x8000 - (rise << 16));
	}
}

uint keyOf(ivec2 pair, int number) {
	uvec2 keys = uvec2(pair << CostShift | number << ShiftBits | shifts);
	return min(keys.x, keys.y);
}

int numberOf(uint key) { return int(bitfieldExtract(key, ShiftBits, NumberBits)); }
int bestCost(int search) { return int(bestKeys[slot][search] >> CostShift); }
int bestShift(int search) { return int(bestKeys[slot][search]) & (SpanShifts - 1); }
int costAt(int search, int shift) { return int(bitfieldExtract(spanCosts[slot][search][shift >> 1], 16 * (shift & 1), 16)); }

// The vertex of a parabola through the costs around the best, in sixteenths of a pixel.
int refine(int search, int first) {
	int at = bestShift(search), sixteenths = 4 * (first + at);
	if (at > 0 && at < SpanShifts - 1) {
		int before = costAt(search, at - 1) - bestCost(search), after = costAt(search, at + 1) - bestCost(search);
		sixteenths += divide(9 * before + after, 2 * (before + after)).y - 2;
	}
	return sixteenths;
}

// Tries the candidates and the sweep, and returns the best span. The whole group calls this together.
Span findSpan() {
	uint key = 0xffffffffu;
	int early = searches[slot].x;
	ivec2 place = searches[slot].yz;
	ivec2 kept = ivec2(0); // the costs in the span of this invocation's best
	for (int i = -bitCount(early), end = job.Swept; i < end; i++) {
		int number;
		Span span;
		if (i < 0) {
			number = findLSB(early);
			span = candidate(number);
			early &= early - 1;
		} else {
			number = SweepNumber + i;
			span = sweptSpan(place);
			place = nextPlace(place);
		}
		ivec2 pair = costsOf(span);
		uint tried = keyOf(pair, number);
		if (tried < key) {
			key = tried;
			kept = pair;
		}
	}
	atomicMin(bestKeys[slot][0], key);
	syncShared();

	int number = numberOf(bestKeys[slot][0]);
	Span span = spanNumbered(number);
	// The own best of those beside the best is nearly always in the same span.
	if (numberOf(key) != number && any(equal(abs(shifts - bestShift(0)), ivec2(1)))) {
		kept = costsOf(span);
	}
	spanCosts[slot][0][lane] = pack16(kept);
	syncShared();
	return span;
}

// Tries the rows beside a match, which is a shift, a rise in rows and a cost, and gives the
// rise in sixteenths. The whole group calls this together.
ivec3 probe(ivec3 match) {
	int first = spanCentre(match.x) - SpanShifts / 2;
	for (int search = 1; search <= 2; search++) {
		ivec2 pair = costsOf(Span(first, match.y + 2 * search - 3, false));
		spanCosts[slot][search][lane] = pack16(pair);
		atomicMin(bestKeys[slot][search], keyOf(pair, 0));
	}
	syncShared();
	int penalty = ProbePenalty + ((3 * match.z) >> 4);
	int winner = bestCost(1) + penalty < match.z ? 1 : 0;
	winner = bestCost(2) + penalty < bestCost(winner) ? 2 : winner;
	if (winner != 0) {
		return ivec3(refine(winner, first), 16 * match.y + 12 * (2 * winner - 3), bestCost(winner));
	}
	int above = max(bestCost(1) - match.z, 0), below = max(bestCost(2) - match.z, 0), steeper = max(above, below) + ProbePenalty + ((3 * match.z) >> 1);
	return ivec3(match.x, 16 * match.y + divide(8 * (above - below + steeper) + (steeper >> 1), steeper).y - 8, match.z);
}

void run() {
	slot = thread / BlockThreads;
	lane = thread % BlockThreads;
	shifts = 2 * lane + ivec2(0, 1);
	windowSize = job.WindowSize;
	reference = base_ + job.Reference.At + uint(lane);
	lastSpan = (job.Reference.Size - SpanShifts) >> 1;
	// Spare invocations repeat the last entry, and store nothing.
	int own = group * Blocks + slot, entry = min(own, job.Out.Width * job.Out.Height - 1);
	block = min(divide(entry, job.Out.Width) * job.Spacing + (job.Spacing >> 1), (ivec2(job.Grid.Width, job.Grid.Height) - 1) / FieldBlock);
	loadWindow();
	if (lane < 3) {
		bestKeys[slot][lane] = 0xffffffffu;
	}
	if (lane == 0) {
		searches[slot] = planSearch();
	}
	syncShared();

	Span span = findSpan();
	ivec3 match = ivec3(refine(0, span.first), span.rise, bestCost(0));
	if (job.Probe != 0) {
		match = probe(match);
	} else {
		match.y *= 16;
	}
	if (lane == 0 && entry == own) {
		store(job.Out.At, entry, uint(bitfieldInsert(match.x << RiseBits, match.y, 0, RiseBits)));
		if (job.KeepCosts != 0) {
			store(job.Costs, entry, uint(match.z));
		}
	}
}
