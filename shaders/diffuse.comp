// A line has two chains, one for each direction, and an invocation keeps eight
// shifts of a chain in registers. The chains start from opposite ends: each adds
// its messages to Base until they meet, and from there to what the other wrote,
// which waits in Spare if Out is still needed as In.
layout(local_size_x = THREADS) in;

layout(std430, binding = MEMORY_BINDING) coherent buffer CoherentVectors { uvec4 coherentVectors[]; };
#define octetOf(volume, site) coherentVectors[((base_ + (volume)) >> 2) + uint((site) * lanes + lane)]

// A step writes these before its barrier and reads them after. The next step
// uses another copy, so that it needs no second barrier.
shared ivec2 ends[2][THREADS]; // each invocation's first and last energy
shared int least[3][2 * DiffuseLines];

// Soft sums have a fixed order, so they go through memory.
shared Octet terms[THREADS], sums[2 * DiffuseLines][4];

int lanes, lane, chain, steps;
int firstSite, stride, lineLength;
bool working, backward;
Octet belief;

ivec4 softSum(ivec4 a, ivec4 b) {
	ivec4 overlap = max(SoftReach - abs(a - b), 0);
	return min(a, b) - (overlap * overlap >> SoftShift);
}

Octet softSum(Octet a, Octet b) { return Octet(softSum(a.even, b.even), softSum(a.odd, b.odd)); }

ivec4 either(ivec4 a, ivec4 b, bool soft) { return soft ? softSum(a, b) : min(a, b); }

ivec4 saturate(ivec4 energy) { return min(energy, Impossible); }

int softTotal() {
	terms[thread] = belief;
	syncShared();
	if (working && lane < 4) {
		Octet sum = belief;
		for (int other = 4; other < lanes; other += 4) {
			sum = softSum(sum, terms[thread + other]);
		}
		sums[chain][lane] = sum;
	}
	syncShared();
	Octet sum = softSum(softSum(sums[chain][0], sums[chain][2]), softSum(sums[chain][1], sums[chain][3]));
	ivec4 four = softSum(ivec4(sum.even.xy, sum.odd.xy), ivec4(sum.even.zw, sum.odd.zw));
	ivec4 two = softSum(four.xzxz, four.ywyw);
	return softSum(two.xxxx, two.yyyy).x;
}

int hardTotal() {
	if (working) {
		atomicMin(least[steps % 3][chain], leastOf(min(belief.even, belief.odd)));
		if (lane == 0) {
			least[(steps + 1) % 3][chain] = Impossible;
		}
	}
	syncShared();
	return least[steps % 3][chain];
}

// The coupling is rise, fall, jump and gain.
ivec4 energiesOf(ivec4 below, ivec4 same, ivec4 above, int total, ivec4 coupling, bool soft) {
	ivec4 near = either(saturate(below + coupling.x), saturate(above + coupling.y), soft);
	near = either(saturate(either(same, near, soft) - total), coupling.zzzz, soft);
	return ivec4(uvec4(max(near, 0) * coupling.w) / uint(FullGain));
}

// The whole group calls this together.
Octet sendMessage(ivec4 coupling, bool soft) {
	int copy = steps & 1;
	ends[copy][thread] = ivec2(belief.even.x, belief.odd.w);
	int total = soft ? softTotal() : hardTotal();
	steps++;
	Octet message = belief;
	if (working) {
		int below = lane > 0 ? ends[copy][thread - 1].y : Impossible;
		int above = lane + 1 < lanes ? ends[copy][thread + 1].x : Impossible;
		message.even = energiesOf(ivec4(below, belief.odd.xyz), belief.even, belief.odd, total, coupling, soft);
		message.odd = energiesOf(belief.even, belief.odd, ivec4(belief.even.yzw, above), total, coupling, soft);
	}
	return message;
}

// What a step needs from memory. It is fetched ahead, to hide the latency.
struct Site {
	uvec4 own, base;
	uint link;
};

int siteAt(int i) { return firstSite + i * stride; }

bool againstAxis() { return backward && job.Axis != InPlace; }

Site fetch(int i, int end, uint base) {
	Site s = Site(uvec4(0), uvec4(0), 0u);
	if (working && i < end) {
		s.own = load4(job.In, siteAt(i) * lanes + lane);
		s.base = s.own;
		if (base != job.In) {
			s.base = octetOf(base, siteAt(i));
		}
		if (job.Guided != 0) {
			s.link = load(job.Links, siteAt(againstAxis() ? max(i - 1, 0) : i));
		}
	}
	return s;
}

void visit(int i, int end, Site s, uint target, bool soft) {
	ivec4 coupling = ivec4(job.Step, job.Step, job.Jump, job.Gain);
	if (job.Guided != 0) {
		coupling = ivec4(load4(job.Couplings, int(bitfieldExtract(s.link, 8 * job.Axis, 8))));
		coupling.xy = againstAxis() ? coupling.yx : coupling.xy;
	}
	Octet own = unpackOctet(s.own), base = unpackOctet(s.base);
	if (job.Axis == InPlace) {
		belief = own;
	} else if (i == 0) {
		coupling.w = 0;
	}
	Octet message = sendMessage(coupling, soft);
	if (working && i < end) {
		octetOf(target, siteAt(i)) = packOctet(Octet(saturate(base.even + message.even), saturate(base.odd + message.odd)));
		belief = Octet(saturate(own.even + job.Carry * message.even), saturate(own.odd + job.Carry * message.odd));
	}
}

// Visits a chain's sites from start to end, which are at most half of the line.
void walk(int start, int end, uint base, uint target, bool soft) {
	Site a = fetch(start, end, base), b = fetch(start + 1, end, base);
	for (int done = 0; 2 * done < lineLength; done += 2) {
		int i = start + done;
		Site c = fetch(i + 2, end, base), d = fetch(i + 3, end, base);
		visit(i, end, a, target, soft);
		visit(i + 1, end, b, target, soft);
		a = c;
		b = d;
	}
}

void diffuse(bool soft) {
	int middle = (lineLength + int(backward)) / 2;
	uint halfway = job.Out == job.In ? job.Spare : job.Out;
	// In place, each chain has served its half when they meet.
	for (int crossed = 0; crossed < (job.Axis == InPlace ? 1 : 2); crossed++) {
		walk(crossed * middle, crossed == 0 ? middle : lineLength, crossed == 0 ? job.Base : halfway, crossed == 0 ? halfway : job.Out, soft);
		syncMemory();
	}
}

void run() {
	bool columns = job.Axis == AlongColumns;
	int groupLines = min(MaxDepth / job.Depth, DiffuseLines);
	lanes = job.Depth / 8;
	lane = thread % lanes;
	chain = thread / lanes;
	// Chains that go the same way are neighbours, so that columns read adjacent memory.
	int line = group * groupLines + chain % groupLines;
	backward = chain >= groupLines;
	working = chain < 2 * groupLines && line < (columns ? job.Width : job.Height);
	chain = min(chain, 2 * groupLines - 1);

	lineLength = columns ? job.Height : job.Width;
	stride = columns ? job.Width : 1;
	firstSite = columns ? line : line * job.Width;
	if (backward) {
		firstSite = siteAt(lineLength - 1);
		stride = -stride;
	}

	steps = 0;
	belief = Octet(ivec4(0), ivec4(0));
	if (thread < 2 * DiffuseLines) {
		least[0][thread] = Impossible;
	}
	syncShared();
	if (job.Soft != 0) {
		diffuse(true);
	} else {
		diffuse(false);
	}
}
