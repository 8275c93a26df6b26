// What every kernel sees:
//
//   job     its arguments, under the names that they have in Go
//   group   the work group's number within the job, below Job.Groups()
//   thread  the invocation's number within the work group
//
// and the functions below, whose addresses count words of the program's own memory.

struct Record {
	uint firstGroup;
	uint base;
	Job arguments;
};

// None is readonly: GLSL forbids passing such a buffer's members to functions, and some drivers enforce it.
layout(std430, binding = RECORD_BINDING) restrict buffer Records { Record records_[]; };
layout(std430, binding = INDEX_BINDING) restrict buffer Index { uint index_[]; };
layout(std430, binding = MEMORY_BINDING) buffer Words { uint words_[]; };
layout(std430, binding = MEMORY_BINDING) buffer Vectors { uvec4 vectors_[]; };
layout(std430, binding = MEMORY_BINDING) coherent buffer CoherentWords { uint coherentWords_[]; };
layout(location = GROUPS_LOCATION) uniform uvec2 groups_;

uint record_, base_;
int group, thread;

#ifdef JOB_HAS_ARRAY
// A private copy would leave the registers as soon as it was indexed by a variable.
#define job records_[record_].arguments
#else
Job job;
#endif

// The i-th value of an array that starts at an address.
uint load(uint at, int i) { return words_[base_ + at + uint(i)]; }
int loadI32(uint at, int i) { return int(load(at, i)); }
int loadU16(uint at, int i) { return int(bitfieldExtract(load(at, i >> 1), (i & 1) * 16, 16)); }
int loadI16(uint at, int i) { return bitfieldExtract(loadI32(at, i >> 1), (i & 1) * 16, 16); }
int loadU8(uint at, int i) { return int(bitfieldExtract(load(at, i >> 2), (i & 3) * 8, 8)); }
int loadI8(uint at, int i) { return bitfieldExtract(loadI32(at, i >> 2), (i & 3) * 8, 8); }

// There are no narrower stores: an invocation owns whole words, or uses the atomics.
void store(uint at, int i, uint value) { words_[base_ + at + uint(i)] = value; }

// Sixteen bytes at once. The address is a multiple of four words.
uvec4 load4(uint at, int i) { return vectors_[((base_ + at) >> 2) + uint(i)]; }
void store4(uint at, int i, uvec4 value) { vectors_[((base_ + at) >> 2) + uint(i)] = value; }

// A word for atomicAdd, atomicOr and the like, and for passing values between
// the invocations of a group across syncMemory.
#define coherentWord(at, i) coherentWords_[base_ + (at) + uint(i)]

// Barriers for shared variables, and for coherent words too. The whole group must reach them.
void syncShared() { memoryBarrierShared(); barrier(); }
void syncMemory() { groupMemoryBarrier(); barrier(); }

// The low bytes or halves of several values as one word, and back.
uint pack8(ivec4 v) { uvec4 b = (uvec4(v) & 0xffu) << uvec4(0, 8, 16, 24); return b.x | b.y | b.z | b.w; }
uint pack16(ivec2 v) { return bitfieldInsert(uint(v.x), uint(v.y), 16, 16); }
ivec4 unpackU8(uint w) { return ivec4(w & 0xffu, bitfieldExtract(w, 8, 8), bitfieldExtract(w, 16, 8), w >> 24); }
ivec4 unpackI8(uint w) { return ivec4(uvec4(w) << uvec4(24, 16, 8, 0)) >> 24; }
ivec2 unpackU16(uint w) { return ivec2(w & 0xffffu, w >> 16); }
ivec2 unpackI16(uint w) { return ivec2(w << 16, w) >> 16; }

void run();

void main() {
	uint g = groups_.x + gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
	if (g < groups_.y) {
		uint entry = g / uint(INDEX_STRIDE);
		uint low = index_[entry], high = index_[entry + 1u];
		while (low < high) {
			uint middle = (low + high + 1u) >> 1;
			if (records_[middle].firstGroup <= g) {
				low = middle;
			} else {
				high = middle - 1u;
			}
		}
		record_ = low;
		base_ = records_[low].base;
		group = int(g - records_[low].firstGroup);
		thread = int(gl_LocalInvocationIndex);
#ifndef JOB_HAS_ARRAY
		job = records_[low].arguments;
#endif
		run();
	}
}
