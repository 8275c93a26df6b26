// A group sums one codeword, four priors a step.
#define Threads 256
layout(local_size_x = Threads) in;

shared uint costs[BeliefEntropy.length()]; // the entropy, and above it the surprise
shared uint totals[2];

void run() {
	if (thread < BeliefEntropy.length()) {
		costs[thread] = pack16(ivec2(BeliefEntropy[thread], BeliefSurprise[thread]));
	}
	if (thread < 2) {
		totals[thread] = 0u;
	}
	syncShared();
	ivec2 sums = ivec2(0);
	for (int word = thread; word < job.Columns * (Lanes / 4); word += Threads) {
		ivec4 priors = unpackI8(load(job.Prior, word));
		uint bits = load(job.Word, word >> 3) >> 4 * (word & 7), four = 0u;
		for (int i = 0; i < 4; i++) {
			int belief = (bits >> i & 1u) == 0u ? priors[i] : bitfieldExtract(-priors[i], 0, 8);
			four += costs[abs(belief)];
			sums.y += SurpriseStep * max(-belief, 0);
		}
		sums += unpackU16(four);
	}
	atomicAdd(totals[0], uint(sums.x));
	atomicAdd(totals[1], uint(sums.y));
	syncShared();
	if (thread < 2) {
		store(job.Out, thread, totals[thread]);
	}
}
