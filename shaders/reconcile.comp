int halfWidth() { return (job.Width + 1) / 2; }

int partnerChoice(int x, int row) { return unpackU16(load(job.PartnerChoices, row * job.Width + x)).x; }

bool partnerAgrees(ivec2 p, int subshifts) {
	int position = p.x * job.Baseline - (job.First + (subshifts + Subshifts / 2) / Subshifts) * job.Spacing;
	if (position < 0 || position > (job.Width - 1) * job.Baseline) {
		return false;
	}
	int x = (position + job.Baseline / 2) / job.Baseline, y = p.y + job.Odd;
	int near = partnerChoice(x, y / 2);
	int far = partnerChoice(x, clamp(y / 2 - 1 + y % 2 * 2, 0, (job.Height + job.Odd - 1) / 2));
	int other = abs(near - far) <= SlopeReach ? (3 * near + far + 2) / 4 : near;
	return abs(other - subshifts) <= job.Tolerance;
}

void run() {
	if (ownPixel() >= pixelCount()) {
		return;
	}
	ivec2 p = placeOf(ownPixel()), choice = unpackU16(load(job.Choices, ownPixel()));
	ivec2 guide = unpackU16(load(job.Guide, (p.y + job.Odd) / 2 * halfWidth() + p.x / 2));
	int guided = 2 * guide.x + (2 * job.GuideFirst - job.First) * Subshifts;
	bool confirmed = guide.y != 0 && abs(guided - choice.x) <= job.GuideTolerance || partnerAgrees(p, choice.x);
	ivec2 vote = confirmed ? ivec2(choice.x, max(choice.y, 1)) : ivec2(clamp(guided, 0, (job.Shifts - 1) * Subshifts), 0);
	store(job.Votes, ownPixel(), pack16(vote));
}
