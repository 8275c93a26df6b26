// Format 2's layered belief propagation on one codeword, from its priors to its verdict.
//
// The rows of a layer run side by side, with a barrier between layers. If there
// are more teams than rows, several share each row's edges. They pool what they
// find with atomics in the job's Posterior, which is idle until the end, and the
// first of them works out the row's messages for all.
//
// A message word belongs to the same invocation in every sweep, so it needs no
// barrier. Its bytes hold 128 minus the messages.

layout(local_size_x = Threads) in;

const int Teams = Threads / ColumnWords;

shared int rule[Rule.length()];
shared uint unreliabilityInAll, unmetInAll;
shared uint firstRowSums[2]; // of all sweeps, a bit for each check

int field(int offset, int i) { return bitfieldExtract(rule[i], offset, 8); }

int team, w;          // w is the word of each row that this invocation updates
uint edges, messages; // in the buffer's words
bool isFirst;         // there are no messages yet

// The word of the posteriors that an edge gives this invocation, above the bits by which it is rotated.
int placeOf(int e) {
	int edge = int(bitfieldExtract(words_[edges + uint(e >> 1)], e << 4 & 16, 16)), lane = edge + w;
	return bitfieldInsert(edge >> 2, lane, 0, 4) << 5 | lane >> 1 & 24;
}

uint beliefsAt(int place) {
	uint word = posterior[place >> 5];
	return word >> (place & 31) | word << (-place & 31);
}

// Four lanes of an edge. The extrinsic belief takes nine bits: its sign, and the rest complemented if that is set.
struct Edge {
	int place;
	uint belief; // plus 128
	uint signs, rest;
	uint size; // once saturated
};

Edge fetch(int e) {
	int place = placeOf(e);
	uint belief = beliefsAt(place) ^ SignBits, message = isFirst ? SignBits : words_[messages + uint(e * ColumnWords)];
	uint unlike = belief ^ message, sum = (belief & LowBits) + (message & LowBits) ^ unlike & SignBits;
	uint signs = (unlike & sum | ~(belief | message)) & SignBits, ones = signs >> 7, rest = sum ^ ones * 0xffu;
	return Edge(place, belief, signs, rest, (fillLowBits(rest, rest & SignBits) & LowBits) + ones);
}

// The state of four checks.
uint parity; // in the sign bits
ivec4 least, second, weights;
uint pastLeast, pastSecond;       // added to sizes, these set the sign bits of the greater ones
uint toLeast, toSecond, toOthers; // 128 plus what each rest gains; the last two as XORs with the one before

void gather(Edge edge) {
	ivec4 size = unpackU8(edge.size);
	parity ^= edge.signs;
	second = clamp(size, least, second);
	least = min(least, size);
}

void weigh(Edge edge) {
	ivec4 at = clamp(unpackU8(edge.size + pastSecond), Certain, Certain + 15);
	const int First = WeightTable - Certain;
	weights += ivec4(rule[First + at.x], rule[First + at.y], rule[First + at.z], rule[First + at.w]);
}

uint signedByParity(ivec4 sizes) {
	uint bytes = joinBytes(sizes);
	return SignBits + bytes - 2u * (bytes & signMask(parity));
}

// checkMessages of cpu/sumproduct.go. It returns the unreliability.
uint conclude() {
	int unreliability = 4 * Assured;
	ivec4 rests, mosts, wholes;
	for (int lane = 0; lane < 4; lane++) {
		int a = least[lane] + rule[StretchTable + min(least[lane], LastStretch)], b = second[lane] + rule[StretchTable + min(second[lane], LastStretch)];
		int others = weights[lane] - 2 * Rule[WeightTable];
		int rest = max(b - field(LogField, clamp(min(others, 15 + (others >> 4)), 0, LastLog)), 0);
		int whole = max(min(rest, a) - field(JoinField, min(abs(rest - a), 15)), 0);
		int most = min(a, whole + field(LeaveField, min(b - whole, 15)));
		rests[lane] = rest - field(ShrinkField, min(rest, 15));
		mosts[lane] = most - field(ShrinkField, min(most, 15));
		wholes[lane] = whole - field(ShrinkField, min(whole, 15));
		unreliability -= min(rests[lane], Assured);
	}
	toLeast = signedByParity(rests);
	toSecond = signedByParity(mosts);
	toOthers = signedByParity(wholes) ^ toSecond;
	toSecond ^= toLeast;
	return uint(unreliability);
}

void scatter(Edge edge, int e) {
	uint gain = toLeast ^ signMask(edge.size + pastLeast) & toSecond ^ signMask(edge.size + pastSecond) & toOthers;
	uint flip = (edge.signs >> 7) * 0xffu, updated = addUnsignedBytesSaturating(edge.rest, gain) ^ flip;
	// Seldom, a posterior would move by more than a belief can hold. The lowest such byte has had no borrow.
	if (((updated ^ edge.belief) & (updated ^ updated - edge.belief + SignBits) & SignBits) != 0u) {
		ivec4 before = unpackU8(edge.belief);
		updated = joinBytes(clamp(unpackU8(updated), before - 128, before + 127));
	}
	// No byte of the result overflows, so the borrows between them cancel.
	words_[messages + uint(e * ColumnWords)] = (edge.rest ^ flip) - (edge.signs << 1) - updated + 0x01010100u;
	updated ^= SignBits;
	posterior[edge.place >> 5] = updated << (edge.place & 31) | updated >> (-edge.place & 31);
}

// A team's share of a row: count edges from the first, members apart.
struct Share {
	int row, first, count, members;
	bool leads;
	uint pool;
};

// A row's pool has a column for each of these, and for each lane or pair of lanes.
const int PoolLeast = 0, PoolSecond = 4, PoolParity = 8, PoolWeights = 9, PoolMessages = 11;

#define pooled(pool, slot) coherentWords_[(pool) + uint((slot) * ColumnWords)]

uint poolOf(int number) { return base_ + job.Posterior + uint(number * PoolColumns * ColumnWords + w); }

void emptyPool(uint pool) {
	for (int slot = 0; slot < PoolMessages; slot++) {
		pooled(pool, slot) = slot < PoolParity ? uint(Certain) : 0u;
	}
}

// The whole group calls these three together.
void poolRanks(Share s) {
	if (s.members > 1) {
		for (int lane = 0; lane < 4; lane++) {
			// Every least but the row's own loses one of these comparisons.
			int rival = int(atomicMin(pooled(s.pool, PoolLeast + lane), uint(least[lane])));
			atomicMin(pooled(s.pool, PoolSecond + lane), uint(clamp(rival, least[lane], second[lane])));
		}
		atomicXor(pooled(s.pool, PoolParity), parity);
	}
	syncMemory();
	if (s.members > 1) {
		for (int lane = 0; lane < 4; lane++) {
			least[lane] = int(pooled(s.pool, PoolLeast + lane));
			second[lane] = int(pooled(s.pool, PoolSecond + lane));
		}
	}
}

void poolWeights(Share s) {
	if (s.members > 1 && !s.leads) {
		atomicAdd(pooled(s.pool, PoolWeights), pack16(weights.xy));
		atomicAdd(pooled(s.pool, PoolWeights + 1), pack16(weights.zw));
	}
	syncMemory();
	if (s.members > 1 && s.leads) {
		parity = pooled(s.pool, PoolParity);
		weights += ivec4(unpackU16(pooled(s.pool, PoolWeights)), unpackU16(pooled(s.pool, PoolWeights + 1)));
		emptyPool(s.pool);
	}
}

void poolMessages(Share s) {
	if (s.members > 1 && s.leads) {
		pooled(s.pool, PoolMessages) = toLeast;
		pooled(s.pool, PoolMessages + 1) = toSecond;
		pooled(s.pool, PoolMessages + 2) = toOthers;
	}
	syncMemory();
	if (s.members > 1 && !s.leads) {
		toLeast = pooled(s.pool, PoolMessages);
		toSecond = pooled(s.pool, PoolMessages + 1);
		toOthers = pooled(s.pool, PoolMessages + 2);
	}
}

// Returns the unreliability of a row that the share leads. If rows are shared, the whole group must call it.
uint update(Share s, bool sharing) {
	Edge held[Held];
	parity = 0u;
	least = second = ivec4(Certain);
	for (int i = 0; i < Held; i++) {
		if (i < s.count) {
			held[i] = fetch(s.first + i * s.members);
			gather(held[i]);
		}
	}
	for (int i = Held; i < s.count; i++) {
		gather(fetch(s.first + i * s.members));
	}
	if (sharing) {
		poolRanks(s);
	}

	pastLeast = LowBits - joinBytes(least);
	pastSecond = LowBits - joinBytes(second);
	weights = ivec4(0);
	for (int i = 0; i < Held; i++) {
		if (i < s.count) {
			weigh(held[i]);
		}
	}
	for (int i = Held; i < s.count; i++) {
		weigh(fetch(s.first + i * s.members));
	}
	if (sharing) {
		poolWeights(s);
	}

	uint unreliability = 0u;
	if (s.leads) {
		parity ^= syndromeOf(s.row, w);
		unreliability = conclude();
	}
	if (sharing) {
		poolMessages(s);
	}
	for (int i = 0; i < Held; i++) {
		if (i < s.count) {
			scatter(held[i], s.first + i * s.members);
		}
	}
	for (int i = Held; i < s.count; i++) {
		scatter(fetch(s.first + i * s.members), s.first + i * s.members);
	}
	return unreliability;
}

int quotient(int n, int by) { return n * Reciprocals[by] >> ReciprocalBits; }

// Deals the teams over some rows in turn, or else one to each. SumProductSteps counts the same in Go.
Share shareOf(int firstRow, int rows, bool sharing) {
	int member = quotient(team, rows), number = team - member * rows, row = firstRow + number;
	int first = rowStart(row), edges = rowEnd(row) - first;
	int members = sharing ? min(quotient(Teams - 1 - number, rows) + 1, edges) : 1;
	if (member >= members) {
		return Share(0, 0, 0, 0, false, 0u);
	}
	return Share(row, first + member, quotient(edges - 1 - member, members) + 1, members, member == 0, poolOf(number));
}

void sweep(int pools) {
	uint unreliability = 0u;
	for (int layer = 0, first = 0; layer < job.Layers; layer++) {
		for (int end = layerEnd(layer), rows; first < end; first += rows) {
			rows = min(end - first, Teams);
			unreliability += update(shareOf(first, rows, rows <= pools), rows <= pools);
		}
		syncShared();
	}
	if (unreliability != 0u) {
		atomicAdd(unreliabilityInAll, unreliability);
	}
}

// The sign bits hold the XOR of the bits on every stride-th edge.
uint sumOf(int first, int end, int stride) {
	uint sum = 0u;
	for (int e = first; e < end; e += stride) {
		sum ^= beliefsAt(placeOf(e));
	}
	return sum;
}

// Until the last sweeps this row says no, and spares the others their test.
void testFirstRow() {
	if (job.Rows > 0 && team < rowEnd(0)) {
		uint sum = sumOf(team, rowEnd(0), Teams) ^ (team == 0 ? syndromeOf(0, w) : 0u);
		atomicXor(firstRowSums[w >> 3], (sum & SignBits) >> (w & 7));
	}
}

void testOtherRows() {
	uint unmet = 0u;
	for (int row = 1 + team; row < job.Rows && unmet == 0u; row += Teams) {
		unmet = (sumOf(rowStart(row), rowEnd(row), 1) ^ syndromeOf(row, w)) & SignBits;
	}
	if (unmet != 0u) {
		atomicAdd(unmetInAll, 1u);
	}
}

void run() {
	team = thread / ColumnWords;
	w = thread % ColumnWords;
	edges = base_ + edgesAt();
	messages = base_ + job.Messages + uint(w);
	// Every invocation follows the stopping rule on the same counts, so all reach the same barriers.
	bool fresh = job.Fresh != 0;
	uint status[StatusWords];
	for (int i = 0; i < StatusWords; i++) {
		status[i] = !fresh ? load(job.Status, i) : i == StatusFewest ? 0xffffffffu : 0u;
	}
	if (status[StatusOutcome] != uint(Running)) {
		return;
	}
	loadPosterior(fresh ? job.Prior : job.Posterior, fresh ? job.Limit : 0);
	if (thread < Rule.length()) {
		rule[thread] = Rule[thread];
	}
	if (thread == 0) {
		unreliabilityInAll = unmetInAll = firstRowSums[0] = firstRowSums[1] = 0u;
	}
	syncMemory(); // the status and the posteriors are read before anyone stores them
	int pools = min(Teams / 2, job.Columns / PoolColumns);
	if (team < pools) {
		emptyPool(poolOf(team));
	}
	syncMemory();

	// The shared counts only grow, since clearing them would take another barrier.
	uint unreliabilityBefore = 0u, unmetBefore = 0u;
	uvec2 sumsBefore = uvec2(0u);
	for (int i = 0; i < job.Sweeps && status[StatusOutcome] == uint(Running); i++) {
		isFirst = status[StatusSweeps] == 0u;
		sweep(pools);
		testFirstRow();
		syncShared(); // the next sweep adds to the counts only after a layer's barrier
		uint unreliability = unreliabilityInAll - unreliabilityBefore, fewest = status[StatusFewest];
		unreliabilityBefore += unreliability;
		uvec2 sums = uvec2(firstRowSums[0], firstRowSums[1]);
		bool met = sums == sumsBefore;
		sumsBefore = sums;
		if (met) {
			testOtherRows();
			syncShared();
			met = unmetInAll == unmetBefore;
			unmetBefore = unmetInAll;
		}
		bool gained = unreliability < fewest - fewest / uint(GainUnit) * uint(job.Gain);
		status[StatusSweeps]++;
		status[StatusViolated] = unreliability;
		status[StatusIdle] = gained ? 0u : status[StatusIdle] + 1u;
		status[StatusFewest] = gained ? unreliability : fewest;
		if (met) {
			status[StatusOutcome] = uint(Converged);
		} else if (job.Patience != 0 && status[StatusIdle] >= uint(job.Patience)) {
			status[StatusOutcome] = uint(Stalled);
		}
	}

	syncMemory(); // the pools are done with
	storePosterior();
	storeWord();
	if (thread == 0) {
		for (int i = 0; i < StatusWords; i++) {
			store(job.Status, i, status[i]);
		}
	}
}
