// Layered belief propagation on one codeword, from its priors to its verdict.
//
// A team of 16 invocations updates a row. The rows of a layer run side by side,
// with a barrier between layers.
//
// A message word belongs to the same invocation in every sweep, so it needs no
// barrier. It is stored negated. While a row is being updated its words are
// the row's stack: posteriors hold the extrinsic beliefs, and messages the
// prefixes, under the signs that the posteriors had.

layout(local_size_x = Threads) in;

int edgeAt(int e) { return loadU16(edgesAt(), e); }

// Where the bits that word w of a row checks lie: a word, and a rotation of its bytes.
int wordOf(int edge, int w) { return (edge >> 6) * ColumnWords + ((edge + w) & (ColumnWords - 1)); }
int rotationOf(int edge, int w) { return (edge + w) >> 4; }

shared uint violatedInAll;

// boxPlus of cpu/propagate.go, for a <= 127 and b <= 128. The two corrections
// differ by the number of the table's steps that lie between their indices.
uint boxPlus(uint a, uint b) {
	uint least = choose(signMask(b + LowBits - a), a, b);
	uint mean = (a | b) - ((a ^ b) >> 1 & LowBits);
	uint gap = mean - least;
	for (int i = 0; i < BoxSteps.length(); i++) {
		uint bias = uint(128 - BoxSteps[i]) * Ones;
		least -= ((mean + bias) & ~(gap + bias) & SignBits) >> 7;
	}
	return least;
}

// The state of four checks on the way along their row and back. The signs of
// parity and hard are those of the products of their terms.
uint parity, hard, combined;

// Takes an edge's message out of its posterior, and returns what the way back needs.
uint stepForward(int edge, int w, uint message) {
	uint belief = rotateBytes(posterior[wordOf(edge, w)], rotationOf(edge, w));
	uint stacked = combined | (belief & SignBits);
	hard ^= belief;
	uint certain = signMask(absBytes(belief) + uint(128 - Certain) * Ones);
	belief = addBytesSaturating(belief, message & ~certain);
	parity ^= belief;
	posterior[wordOf(edge, w)] = belief;
	combined = boxPlus(combined, absBytes(belief));
	return stacked;
}

// Puts an edge's new message into its posterior, and returns it.
uint stepBack(int edge, int w, uint stacked) {
	uint belief = posterior[wordOf(edge, w)], others = boxPlus(stacked & LowBits, combined);
	uint updated = addBytesSaturating(belief, choose(signMask(parity ^ belief), negateBytes(others), others));
	hard |= updated ^ stacked;
	posterior[wordOf(edge, w)] = rotateBytes(updated, -rotationOf(edge, w));
	combined = boxPlus(combined, absBytes(belief));
	return subtractBytes(belief, updated);
}

// A long row is a serial chain, and the slowest codeword sets a dispatch's time.
// So edges are fetched four at a time, while the four before them are computed.
struct Chunk {
	ivec4 edges;
	uvec4 messages;
};

Chunk fetch(int start, int last, int w) {
	Chunk c;
	for (int k = 0; k < 4; k++) {
		int e = min(start + k, last);
		c.edges[k] = edgeAt(e);
		c.messages[k] = load(job.Messages, e * ColumnWords + w);
	}
	return c;
}

// Updates four checks and returns how many were violated or changed a sign.
// keep is 0 if there are no messages yet.
uint updateRow(int row, int w, uint keep) {
	int first = rowStart(row);
	int last = rowEnd(row) - 1, lastChunk = first + ((last - first) & ~3);
	parity = hard = syndromeOf(row, w);

	combined = uint(Certain) * Ones;
	Chunk next = fetch(first, last, w);
	for (int start = first; start <= last; start += 4) {
		Chunk now = next;
		if (start < lastChunk) {
			next = fetch(start + 4, last, w);
		}
		for (int k = 0; k < 4; k++) {
			if (start + k <= last) {
				now.messages[k] = stepForward(now.edges[k], w, now.messages[k] & keep);
			}
		}
		if (start < lastChunk) {
			for (int k = 0; k < 4; k++) {
				store(job.Messages, (start + k) * ColumnWords + w, now.messages[k]);
			}
		} else {
			next = now; // the top of the stack stays in registers
		}
	}

	combined = uint(Certain) * Ones;
	for (int start = lastChunk; start >= first; start -= 4) {
		Chunk now = next;
		if (start > first) {
			next = fetch(start - 4, last, w);
		}
		for (int k = 3; k >= 0; k--) {
			if (start + k <= last) {
				store(job.Messages, (start + k) * ColumnWords + w, stepBack(now.edges[k], w, now.messages[k]));
			}
		}
	}
	return uint(bitCount(hard & SignBits));
}

// Returns the violated checks of this launch's sweeps so far.
uint sweep(uint keep) {
	uint violated = 0u;
	int first = 0;
	for (int layer = 0; layer < job.Layers; layer++) {
		int end = layerEnd(layer);
		for (int row = first + thread / ColumnWords; row < end; row += Threads / ColumnWords) {
			violated += updateRow(row, thread % ColumnWords, keep);
		}
		first = end;
		syncShared();
	}
	if (violated != 0u) {
		atomicAdd(violatedInAll, violated);
	}
	syncShared();
	return violatedInAll; // the next sweep adds to it only after a layer's barrier
}

void run() {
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
	if (thread == 0) {
		violatedInAll = 0u;
	}
	if (fresh && job.Sweeps <= 0) {
		for (int i = thread; i < job.Edges * ColumnWords; i += Threads) {
			store(job.Messages, i, 0u);
		}
	}
	syncMemory(); // the status and the posteriors are read before anyone stores them

	uint counted = 0u;
	for (int i = 0; i < job.Sweeps && status[StatusOutcome] == uint(Running); i++) {
		uint violated = sweep(fresh && i == 0 ? 0u : 0xffffffffu) - counted;
		counted += violated;
		status[StatusSweeps]++;
		status[StatusViolated] = violated;
		status[StatusIdle] = violated < status[StatusFewest] ? 0u : status[StatusIdle] + 1u;
		status[StatusFewest] = min(status[StatusFewest], violated);
		if (violated == 0u) {
			status[StatusOutcome] = uint(Converged);
		} else if (job.Patience != 0 && status[StatusIdle] >= uint(job.Patience)) {
			status[StatusOutcome] = uint(Stalled);
		}
	}

	storePosterior();
	storeWord();
	if (thread == 0) {
		for (int i = 0; i < StatusWords; i++) {
			store(job.Status, i, status[i]);
		}
	}
}
