// A group reads along its words, whose points follow each other in the lattice,
// and writes along the lanes. Shared memory turns the one order into the other.
#define Threads 256
layout(local_size_x = Threads) in;

const int LanePairs = Lanes / 2, ColumnWords = MixtureParts * LanePairs;

shared uint columns[DealWords][ColumnWords + 2]; // the spare words spread the banks
shared int slots[DealWords];

ivec4 mixtureOf(int word, int lane) {
	int words = passWords();
	ivec2 p = divide(lane * words + divide(word + skewOf(lane), words).x, pitch());
	if (p.y >= job.Pass.Down || p.x >= job.Pass.Across) {
		return ivec4(-SampleBias, -SampleBias, 0, MaxClipping << 8);
	}
	int cell = cellIndex(job.Grid, p);
	return ivec4(loadU16(job.Mixtures[0], cell), loadU16(job.Mixtures[1], cell), loadU16(job.Mixtures[2], cell), loadU16(job.Mixtures[3], cell));
}

void run() {
	int first = group * DealWords, count = min(passWords() - first, DealWords), own = thread % DealWords;
	if (own < count) {
		for (int pair = thread / DealWords; pair < LanePairs; pair += Threads / DealWords) {
			ivec4 even = mixtureOf(first + own, 2 * pair), odd = mixtureOf(first + own, 2 * pair + 1);
			for (int part = 0; part < MixtureParts; part++) {
				columns[own][part * LanePairs + pair] = pack16(ivec2(even[part], odd[part]));
			}
		}
	}
	if (thread < count) {
		slots[thread] = slotOf(first + thread);
	}
	syncShared();
	uint to = job.Out;
	for (int word = thread / ColumnWords; word < count; word += Threads / ColumnWords) {
		store(to, slots[word] * ColumnWords + thread % ColumnWords, columns[word][thread % ColumnWords]);
	}
}
