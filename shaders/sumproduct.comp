// Format 2's layered belief propagation on one codeword, from its priors to its verdict.
//
// The rows of a layer run side by side, with a barrier between layers. If there
// are more teams than rows, several share each row's edges. They pool what they
// find through mailboxes in the job's Posterior, which is idle until the end.
//
// A message word belongs to the same invocation in every sweep, so it needs no
// barrier. It is stored negated.

layout(local_size_x = Threads) in;

const int Teams = Threads / ColumnWords;
// Held is the number of an invocation's edges that stay in registers for a row's three passes.
const int Held = 4;

shared uint rule[16];
shared int weightOf[16];
shared uint unreliabilityInAll, unmetInAll;

int ruleAt(int table, int i) { return int(bitfieldExtract(rule[min(i, 15)], RuleBits * (table - Weight - 1), RuleBits)); }

int team, w;  // w is the word of each row that this invocation updates
bool isFirst; // there are no messages yet

struct Edge {
	int number;
	uint belief, message; // in the lanes of the row
	uint size;            // of the extrinsic belief
	uint signs;           // of the same, in the sign bits
};

Edge fetch(int e) {
	Edge edge;
	edge.number = edgeAt(e);
	edge.belief = rotateBytes(posterior[wordOf(edge.number, w)], rotationOf(edge.number, w));
	edge.message = isFirst ? 0u : load(job.Messages, e * ColumnWords + w);
	edge.signs = addBytesSaturating(edge.belief, edge.message);
	edge.size = absBytes(edge.signs);
	return edge;
}

// The state of four checks. The parity is in the sign bits.
uint parity, least, second;
ivec4 weights;
uint toLeast, toSecond, toOthers;

// Of a <= 127 and b <= 128.
uint isLess(uint a, uint b) { return signMask(b + LowBits - a); }

void rank(uint size) {
	uint keeps = isLess(least, size), greater = choose(keeps, size, least);
	least = choose(keeps, least, size);
	second = choose(isLess(second, greater), second, greater);
}

void gather(Edge edge) {
	parity ^= edge.signs;
	rank(edge.size);
}

void weigh(Edge edge) {
	ivec4 gap = clamp(unpackU8(edge.size) - unpackU8(second), 0, 15);
	weights += ivec4(weightOf[gap.x], weightOf[gap.y], weightOf[gap.z], weightOf[gap.w]);
}

// checkMessages of cpu/sumproduct.go. It returns the unreliability.
uint conclude() {
	int unreliability = 0;
	toLeast = toSecond = toOthers = 0u;
	for (int lane = 0; lane < 4; lane++) {
		int a = unpackU8(least)[lane], b = unpackU8(second)[lane];
		a += ruleAt(Stretch, a);
		b += ruleAt(Stretch, b);
		int others = max(min(weights[lane], 255) - 2 * Weights[0], 0);
		int rest = max(b - max(ruleAt(NearLog, others), ruleAt(FarLog, others >> 4)), 0);
		int whole = max(min(rest, a) - ruleAt(Join, abs(rest - a)), 0);
		int most = min(a, whole + ruleAt(Leave, b - whole));
		rest -= ruleAt(Shrink, rest);
		unreliability += max(Assured - rest, 0);
		toLeast |= uint(rest) << 8 * lane;
		toSecond |= uint(most - ruleAt(Shrink, most)) << 8 * lane;
		toOthers |= uint(whole - ruleAt(Shrink, whole)) << 8 * lane;
	}
	return uint(unreliability);
}

uint differs(uint a, uint b) { return signMask(((a ^ b) & LowBits) + LowBits | a ^ b); }

void scatter(Edge edge, int e) {
	uint next = choose(differs(edge.size, least), choose(differs(edge.size, second), toOthers, toSecond), toLeast);
	next = choose(signMask(parity ^ edge.signs), negateBytes(next), next);
	uint updated = addBytesSaturating(edge.belief, addBytesSaturating(next, edge.message));
	store(job.Messages, e * ColumnWords + w, subtractBytes(edge.message, subtractBytes(updated, edge.belief)));
	posterior[wordOf(edge.number, w)] = rotateBytes(updated, -rotationOf(edge.number, w));
}

#define mailbox(owner, slot) coherentWord(job.Posterior, ((owner) * ColumnsPerMailbox + (slot)) * ColumnWords + w)

// Updates this invocation's share of a row, or nothing if there is no row, and returns its unreliability.
// If there are several sharers, the whole group must call it.
uint updateRow(int row, bool exists, int sharers) {
	int first = exists ? rowStart(row) : 0, end = exists ? rowEnd(row) : 0;
	int member = team % sharers, members = min(sharers, (end - first + 1) / 2), leader = team - member;
	bool works = member < members;
	first = works ? first + member : end;
	int unheld = first + Held * members;

	Edge held[Held];
	parity = 0u;
	least = second = uint(Certain) * Ones;
	for (int i = 0; i < Held; i++) {
		if (first + i * members < end) {
			held[i] = fetch(first + i * members);
			gather(held[i]);
		}
	}
	for (int e = unheld; e < end; e += members) {
		gather(fetch(e));
	}
	if (sharers > 1) {
		if (works) {
			mailbox(team, 0) = least | parity & SignBits;
			mailbox(team, 1) = second;
		}
		syncMemory();
		parity = 0u;
		least = second = uint(Certain) * Ones;
		for (int i = 0; works && i < members; i++) {
			uint theirs = mailbox(leader + i, 0), next = mailbox(leader + i, 1);
			parity ^= theirs;
			rank(theirs & LowBits);
			second = choose(isLess(second, next), second, next);
		}
	}

	weights = ivec4(0);
	for (int i = 0; i < Held; i++) {
		if (first + i * members < end) {
			weigh(held[i]);
		}
	}
	for (int e = unheld; e < end; e += members) {
		weigh(fetch(e));
	}
	if (sharers > 1) {
		if (works) {
			mailbox(team, 2) = pack8(min(weights, 255));
		}
		syncMemory();
		weights = ivec4(0);
		for (int i = 0; works && i < members; i++) {
			weights += unpackU8(mailbox(leader + i, 2));
		}
	}

	uint unreliability = 0u;
	if (works) {
		parity ^= syndromeOf(row, w);
		unreliability = conclude();
		for (int i = 0; i < Held; i++) {
			if (first + i * members < end) {
				scatter(held[i], first + i * members);
			}
		}
		for (int e = unheld; e < end; e += members) {
			scatter(fetch(e), e);
		}
	}
	return member == 0 ? unreliability : 0u;
}

void sweep() {
	uint unreliability = 0u;
	int first = 0, mailboxes = min(Teams, job.Columns / ColumnsPerMailbox);
	for (int layer = 0; layer < job.Layers; layer++) {
		int end = layerEnd(layer), sharers = max(mailboxes / (end - first), 1);
		for (; first < end; first += Teams) {
			int row = first + team / sharers;
			unreliability += updateRow(row, row < end, sharers);
		}
		first = end;
		syncShared();
	}
	if (unreliability != 0u) {
		atomicAdd(unreliabilityInAll, unreliability);
	}
}

void testSyndrome() {
	uint unmet = 0u;
	for (int row = team; row < job.Rows && unmet == 0u; row += Teams) {
		uint sum = syndromeOf(row, w);
		int end = rowEnd(row);
		for (int e = rowStart(row); e < end; e++) {
			int edge = edgeAt(e);
			sum ^= rotateBytes(posterior[wordOf(edge, w)], rotationOf(edge, w));
		}
		unmet = sum & SignBits;
	}
	if (unmet != 0u) {
		atomicAdd(unmetInAll, 1u);
	}
}

void run() {
	team = thread / ColumnWords;
	w = thread % ColumnWords;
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
	if (thread < 16) {
		rule[thread] = uint(CheckRule[thread]);
		weightOf[thread] = Weights[thread];
	}
	if (thread == 0) {
		unreliabilityInAll = unmetInAll = 0u;
	}
	syncMemory(); // the status and the posteriors are read before anyone stores them

	uint unreliabilityBefore = 0u, unmetBefore = 0u;
	for (int i = 0; i < job.Sweeps && status[StatusOutcome] == uint(Running); i++) {
		isFirst = status[StatusSweeps] == 0u;
		sweep();
		testSyndrome();
		syncShared(); // the next sweep adds to the counts only after a layer's barrier
		uint unreliability = unreliabilityInAll - unreliabilityBefore, unmet = unmetInAll - unmetBefore, fewest = status[StatusFewest];
		unreliabilityBefore += unreliability;
		unmetBefore += unmet;
		bool gained = unreliability < fewest - fewest / uint(GainUnit) * uint(job.Gain);
		status[StatusSweeps]++;
		status[StatusViolated] = unreliability;
		status[StatusIdle] = gained ? 0u : status[StatusIdle] + 1u;
		status[StatusFewest] = gained ? unreliability : fewest;
		if (unmet == 0u) {
			status[StatusOutcome] = uint(Converged);
		} else if (job.Patience != 0 && status[StatusIdle] >= uint(job.Patience)) {
			status[StatusOutcome] = uint(Stalled);
		}
	}

	syncMemory(); // the mailboxes are done with
	storePosterior();
	storeWord();
	if (thread == 0) {
		for (int i = 0; i < StatusWords; i++) {
			store(job.Status, i, status[i]);
		}
	}
}
