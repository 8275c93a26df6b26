// Each invocation aligns one pixel of a row. Those with all their taps in the group then interpolate it.
#define Threads 256
layout(local_size_x = Threads) in;

const int Taps = 8, Before = 3, Pixels = Threads - Taps;

shared int aligned[Threads];

int bendCoordinate(int at, int size) { return int((uint(at) << (BendBits + 1)) / uint(size)) - (1 << BendBits); }

int riseAt(int x, int y) {
	int u = bendCoordinate(x & -BendStep, job.Width), v = bendCoordinate(y, job.Height), vv = v * v >> BendBits;
	int level = (job.Bend[0] << BendBits) + job.Bend[2] * v + job.Bend[5] * vv + job.Bend[7] * (vv * v >> BendBits);
	int slope = job.Bend[1] + (job.Bend[3] * v >> BendBits), curve = job.Bend[4] + (job.Bend[6] * v >> BendBits);
	return (level + slope * u + curve * (u * u >> BendBits) + (1 << (BendBits - 1))) >> BendBits;
}

int alignPixel(int x, int y) {
	int rise = riseAt(x, y), sum = 1 << (FilterBits - 1), width = job.Width, lastRow = job.Height - 1;
	for (int tap = 0; tap < Taps; tap++) {
		int row = clamp(y + (rise >> 4) + tap - Before, 0, lastRow);
		sum += InterpolationFilter[(rise & 15) * Taps + tap] * loadU16(job.In, row * width + x);
	}
	sum >>= FilterBits;
	return clamp(sum + (sum * job.Exposure.Gain >> GainBits) + (job.Exposure.Offset << OffsetShift), 0, 32767);
}

void run() {
	int width = job.Width, groupsInRow = (width + Pixels - 1) / Pixels;
	int y = group / groupsInRow, x = (group - y * groupsInRow) * Pixels + thread;
	if (x < width + Taps) {
		aligned[thread] = alignPixel(clamp(x - Before, 0, width - 1), y);
	}
	syncShared();
	if (thread >= Pixels || x >= width) {
		return;
	}
	ivec4 sums = ivec4(1 << (FilterBits - 1));
	for (int tap = 0; tap < Taps; tap++) {
		for (int phase = 0; phase < Phases; phase++) {
			sums[phase] += InterpolationFilter[phase * 16 / Phases * Taps + tap] * aligned[thread + tap];
		}
	}
	sums = clamp(sums >> FilterBits, 0, 32767);
	store(job.Out, 2 * (y * width + x), pack16(sums.xy));
	store(job.Out, 2 * (y * width + x) + 1, pack16(sums.zw));
}
