shared int found[2][THREADS];

// The least value among the invocations of a site. The whole group calls this together.
int leastOfSite(int value, int copy) {
	found[copy][thread] = value;
	syncShared();
	for (int i = 0; i < VolumeThreads; i++) {
		value = min(value, found[copy][thread - firstOctet() + i]);
	}
	return value;
}

// Adjacent shifts get energies above Impossible.
ivec4 rivals(ivec4 energies, ivec4 shifts, int best) {
	return energies | ivec4(lessThanEqual(abs(shifts - best), ivec4(1))) << 15;
}

void run() {
	int site = min(ownSite(), pixelCount() - 1), octets = job.Depth / 8;

	// A key orders by energy, and then by shift.
	int key = Impossible << 16 | 0xffff;
	for (int i = firstOctet(); i < octets; i += VolumeThreads) {
		Octet o = unpackOctet(load4(job.Volume, site * octets + i));
		key = min(key, leastOf(min(o.even << 16 | EvenShifts, o.odd << 16 | OddShifts)) + 8 * i);
	}
	key = leastOfSite(key, 0);
	int best = key & 0xffff, lowest = key >> 16;

	int rival = job.Leads != 0 ? Impossible : lowest;
	for (int i = firstOctet(); job.Leads != 0 && i < octets; i += VolumeThreads) {
		Octet o = unpackOctet(load4(job.Volume, site * octets + i));
		rival = min(rival, leastOf(min(rivals(o.even, EvenShifts, best - 8 * i), rivals(o.odd, OddShifts, best - 8 * i))));
	}
	rival = leastOfSite(rival, 1);

	if (firstOctet() == 0 && site == ownSite()) {
		int subshifts = best * Subshifts;
		if (best > 0 && best + 1 < job.Shifts) {
			uint energies = job.Volume + uint(site * (job.Depth / 2));
			int below = loadU16(energies, best - 1) - lowest, above = loadU16(energies, best + 1) - lowest;
			int slope = max(below, above);
			subshifts += min((Subshifts / 2 * (slope + below - above) + slope / 2) / slope, Subshifts - 1) - Subshifts / 2;
		}
		store(job.Choices, site, pack16(ivec2(subshifts, rival - lowest)));
	}
}
