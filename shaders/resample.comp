// Each invocation aligns one pixel of a row. Those with all their taps in the group then interpolate it.
#define Threads 256
layout(local_size_x = Threads) in;

const int Taps = 8, Before = 3, Pixels = Threads - Taps;

shared int aligned[Threads];

int misalignmentCoordinate(int at, int size) { return int((uint(at) << (MisalignmentBits + 1)) / uint(size)) - (1 << MisalignmentBits); }

int riseAt(int x, int y) {
	int u = misalignmentCoordinate(x & -MisalignmentStep, job.Width), v = misalignmentCoordinate(y, job.Height), vv = v * v >> MisalignmentBits;
	int level = (job.Misalignment[0] << MisalignmentBits) + job.Misalignment[2] * v + job.Misalignment[5] * vv + job.Misalignment[7] * (vv * v >> MisalignmentBits);
	int slope = job.Misalignment[1] + (job.Misalignment[3] * v >> MisalignmentBits), curve = job.Misalignment[4] + (job.Misalignment[6] * v >> MisalignmentBits);
	return (level + slope * u + curve * (u * u >> MisalignmentBits) + (1 << (MisalignmentBits - 1))) >> MisalignmentBits;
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
