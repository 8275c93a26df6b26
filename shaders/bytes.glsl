// Arithmetic on the four bytes of a word at once. Core OpenGL has only 32-bit integers.

const uint SignBits = 0x80808080u, LowBits = 0x7f7f7f7fu, Ones = 0x01010101u;

// 0xff in each byte whose sign bit is set.
uint signMask(uint x) { return ((x & SignBits) >> 7) * 0xffu; }

uint choose(uint mask, uint ifSet, uint ifClear) { return (mask & ifSet) | (~mask & ifClear); }

// From 0 to 128.
uint absBytes(uint x) { return (x ^ signMask(x)) + ((x & SignBits) >> 7); }

// Of bytes from 0 to 127.
uint negateBytes(uint x) { return (SignBits - x) ^ SignBits; }

uint subtractBytes(uint a, uint b) { return ((a | SignBits) - (b & LowBits)) ^ ((a ^ ~b) & SignBits); }

uint addBytesSaturating(uint a, uint b) {
	uint sum = ((a & LowBits) + (b & LowBits)) ^ ((a ^ b) & SignBits);
	return choose(signMask(~(a ^ b) & (a ^ sum)), LowBits + ((a & SignBits) >> 7), sum);
}

// Sets the seven low bits of the bytes that have a bit in signs, which has only sign bits.
uint fillLowBits(uint x, uint signs) { return x | signs - (signs >> 7); }

uint addUnsignedBytesSaturating(uint a, uint b) {
	uint low = (a & LowBits) + (b & LowBits), either = (a | b) & SignBits;
	return fillLowBits(low | either, (a & b | low) & either);
}

// pack8 of values from 0 to 255.
uint joinBytes(ivec4 v) { return uint(v.x + v.y * 0x100 + v.z * 0x10000 + v.w * 0x1000000); }

// Moves byte i+n to byte i, modulo four.
uint rotateBytes(uint x, int n) { return x >> (8 * n & 31) | x << (-8 * n & 31); }

// Swaps byte j of word i with byte i of word j.
uvec4 transposeBytes(uvec4 v) {
	uvec2 even = (v.xz & 0x00ff00ffu) | (v.yw << 8 & 0xff00ff00u);
	uvec2 odd = (v.xz >> 8 & 0x00ff00ffu) | (v.yw & 0xff00ff00u);
	uvec2 low = uvec2(even.x, odd.x), high = uvec2(even.y, odd.y);
	return uvec4((low & 0xffffu) | high << 16, low >> 16 | (high & 0xffff0000u));
}
