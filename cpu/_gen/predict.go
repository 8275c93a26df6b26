package main

import (
	"math"
	"unsafe"

	"github.com/parallax/parallax/cpu/_gen/neon"
	"github.com/parallax/parallax/internal/core/kernel"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The pixel model runs on a block of one vector of cells. Its units are kept in pairs:
// a pair is two vectors, the halves that interleaved makes of two units.

func init() {
	files["predict"] = func(v *vectors) {
		readGroups(v, "readRow", false)
		readGroups(v, "readZigzag", true)
		finishFeatures(v)
		filterLayer(v)
		denseLayer(v)
		mixtures(v)
	}
}

// The fields of blockConstants, in words.
const (
	blockLeastContrast = iota
	blockLeastActivity
	blockStep
	blockContrastBias
	blockTop
	blockLeastScale
	blockOne
	blockLevel
)

// A block's frame has these vectors, in halves, and then a record for each group.
const (
	frameContrast = 2 * iota
	frameBase
	frameGroups

	// A record is the halves of the activity, and the mean.
	recordMean    = 2
	recordVectors = 3
)

func (v *vectors) at(base reg.Register, vector int) Mem {
	return Mem{Base: base, Disp: vector * v.width}
}

// readGroups reads and centres the taps, and leaves the weighted sum of the activities in the frame's contrast.
// In a zigzag, the odd points are in another row.
func readGroups(v *vectors, name string, zigzag bool) {
	v.function(name, "func(units *int16, frame *int16, even *int16, odd *int16, taps *int32, group *int32, count int)")
	units, frame, taps, group := v.argument("units"), v.argument("frame"), v.argument("taps"), v.argument("group")
	even, odd := v.argument("even"), v.argument("odd")
	var s kernel.TapGroup
	field := func(offset uintptr) Mem { return Mem{Base: group, Disp: int(offset)} }
	record, mean, weighted := v.GP64(), v.zero(), [2]reg.VecVirtual{v.zero(), v.zero()}
	v.LEAQ(v.at(frame, frameGroups), record)
	v.repeat(v.argument("count"), func() {
		activity, subtracting, read := v.zero(), v.label(), v.label()
		readTaps := func(subtract bool) {
			cell := func(index int) reg.VecVirtual {
				at := v.GP64()
				v.MOVLQSX(Mem{Base: taps, Disp: 4 * index}, at)
				cells := v.load(Mem{Base: even, Index: at, Scale: 2})
				v.PREFETCHT0(Mem{Base: even, Index: at, Scale: 2, Disp: 192}) // the processor cannot follow so many rows
				if zigzag {
					v.xor(v.apply(v.and, v.constant(-1<<16), v.apply(v.xor, Mem{Base: odd, Index: at, Scale: 2}, cells)), cells, cells)
				}
				return cells
			}
			tap := func(i int) reg.VecVirtual {
				if subtract {
					return v.minus16(v.apply(v.VPSRAW, U8(1), cell(2*i)), v.apply(v.VPSRAW, U8(1), cell(2*i+1)))
				}
				return cell(2 * i)
			}
			centred, zero := v.label(), v.label()
			v.CMPL(field(unsafe.Offsetof(s.Centre)), U8(kernel.OnLastMean))
			v.JEQ(LabelRef(centred))
			v.JGT(LabelRef(zero))
			average := func(i int) reg.VecVirtual { return v.apply(v.VPAVGW, v.unbiased(tap(i)), v.unbiased(tap(i+1))) }
			v.xor(v.words(1<<15), v.apply(v.VPAVGW, average(0), average(2)), mean)
			v.JMP(LabelRef(centred))
			v.Label(zero)
			v.xor(mean, mean, mean)
			v.Label(centred)
			pairs := v.GP64()
			v.MOVLQSX(field(unsafe.Offsetof(s.Taps)), pairs)
			v.SHRQ(U8(1), pairs)
			v.repeat(pairs, func() {
				a, b := v.apply(v.VPSUBSW, mean, tap(0)), v.apply(v.VPSUBSW, mean, tap(1))
				for half, pair := range v.interleaved(a, b) {
					v.move(pair, v.at(units, half))
				}
				sum := v.VPAVGW
				if subtract {
					sum = v.VPADDUSW
				}
				v.VPADDUSW(v.apply(sum, v.size16(a), v.size16(b)), activity, activity)
				v.ADDQ(U32(2*v.width), units)
				v.ADDQ(U8(2*unsafe.Sizeof(kernel.Cells{})), taps)
			})
		}
		v.CMPL(field(unsafe.Offsetof(s.Subtract)), U8(0))
		v.JNE(LabelRef(subtracting))
		readTaps(false)
		v.JMP(LabelRef(read))
		v.Label(subtracting)
		readTaps(true)
		v.Label(read)

		weight := v.apply(v.VPBROADCASTD, field(unsafe.Offsetof(s.Weight)))
		for half, wide := range v.interleaved(activity, v.constant(0)) {
			v.move(wide, v.at(record, half))
			v.VPADDD(v.times(wide, weight), weighted[half], weighted[half])
		}
		v.move(mean, v.at(record, recordMean))
		v.ADDQ(U32(recordVectors*v.width), record)
		v.ADDQ(U8(unsafe.Sizeof(s)), group)
	})
	for half, sum := range weighted {
		v.move(sum, v.at(frame, frameContrast+half))
	}
	v.finish()
}

// finishFeatures completes the frame and writes the features.
func finishFeatures(v *vectors) {
	v.function("finishFeatures", "func(features *int16, frame *int16, constants *int32, pairs int)")
	features, frame, constants := v.argument("features"), v.argument("frame"), v.argument("constants")
	var contrasts [2]reg.VecVirtual
	for half := range contrasts {
		sum := v.plus(v.right(v.load(v.at(frame, frameContrast+half)), 6), v.field(constants, blockLeastContrast))
		contrasts[half] = v.log2(v.lesser(sum, v.constant(kernel.MaxContrast)))
		v.move(contrasts[half], v.at(frame, frameContrast+half))
	}
	record, least := v.GP64(), v.field(constants, blockLeastActivity)
	v.LEAQ(v.at(frame, frameGroups), record)
	mean := v.load(v.at(record, recordMean))
	v.repeat(v.argument("pairs"), func() {
		for half, contrast := range contrasts {
			activity := func(i int) reg.VecVirtual {
				return v.minus(v.log2(v.plus(least, v.at(record, i*recordVectors+half))), contrast)
			}
			v.move(v.apply(v.VPSLLW, U8(3), v.pair(activity(0), activity(1))), v.at(features, half))
		}
		v.ADDQ(U32(2*recordVectors*v.width), record)
		v.ADDQ(U32(2*v.width), features)
	})
	for half, base := range v.interleaved(mean, mean) {
		base = v.right(base, 16)
		v.move(base, v.at(frame, frameBase+half))
		room := v.log2(v.plus(v.greater(v.minus(v.field(constants, blockTop), base), v.constant(0)), v.field(constants, blockStep)))
		headroom := v.left(v.lesser(v.minus(v.minus(room, contrasts[half]), v.constant(3*64)), v.constant(0)), 3)
		v.move(v.pair(v.minus(v.left(contrasts[half], 2), v.field(constants, blockContrastBias)), headroom), v.at(features, half))
		v.move(v.pair(v.right(base, 5), v.field(constants, blockOne)), v.at(features, 2+half))
		v.move(v.field(constants, blockLevel), v.at(features, 4+half))
	}
	v.finish()
}

// addPair adds a pair of units, times their weights, to the sums of the outputs from first.
func (v *vectors) addPair(sums [][2]reg.VecVirtual, halves [2]reg.VecVirtual, weights reg.Register, first int) {
	if v.arm() {
		factors := []reg.VecVirtual{v.load(v.at(weights, 0)), v.load(v.at(weights, 1))}
		for unit, unzip := range []string{"uzp1", "uzp2"} {
			values := v.native(neon.Binary(unzip, neon.H), halves[0], halves[1])
			for i, sum := range sums {
				v.addMultiple(sum[:], values, factors[i/4], i%4*2+unit)
			}
		}
		return
	}
	for i, sum := range sums {
		w := v.field(weights, first+i)
		v.addProducts(sum[0], halves[0], w)
		v.addProducts(sum[1], halves[1], w)
	}
}

// layer emits the products of a layer, and calls store with each half of each pair of sums and its place.
func layer(v *vectors, store func(a, b reg.VecVirtual, half int, to Mem)) {
	out, in, weights := v.argument("out"), v.argument("in"), v.argument("weights")
	together := kernel.OutputGroup // as many outputs as there are registers for
	if !v.wide() && !v.arm() {
		together /= 2
	}
	v.repeat(v.argument("groups"), func() {
		var weight reg.GPVirtual
		for first := 0; first < kernel.OutputGroup; first += together {
			sums := make([][2]reg.VecVirtual, together)
			for i := range sums {
				sums[i] = [2]reg.VecVirtual{v.zero(), v.zero()}
			}
			input := v.copied(in)
			weight = v.copied(weights)
			v.repeat(v.argument("pairs"), func() {
				v.addPair(sums, [2]reg.VecVirtual{v.load(v.at(input, 0)), v.load(v.at(input, 1))}, weight, first)
				v.ADDQ(U32(2*v.width), input)
				v.ADDQ(U8(4*kernel.OutputGroup), weight)
			})
			for i := 0; i < together; i += 2 {
				for half := range 2 {
					store(sums[i][half], sums[i+1][half], half, v.at(out, first+i+half))
				}
			}
		}
		v.MOVQ(weight, weights)
		v.ADDQ(U32(kernel.OutputGroup*v.width), out)
	})
	v.finish()
}

// filterLayer writes the filters' responses, and their magnitudes that many bytes further on.
func filterLayer(v *vectors) {
	v.function("filterLayer", "func(out *int16, in *int16, weights *int16, pairs int, groups int, frame *int16, magnitudes int)")
	frame, magnitudes := v.argument("frame"), v.argument("magnitudes")
	var shifts, reciprocals [2]reg.VecVirtual
	doubled := kernel.Reciprocals
	for i := range doubled {
		doubled[i] *= 0x10001
	}
	for half := range 2 {
		contrast := v.load(v.at(frame, frameContrast+half))
		shifts[half] = v.plus(v.right(contrast, 6), v.constant(kernel.WeightBits-kernel.UnitBits))
		reciprocals[half] = v.lookup(doubled, v.right(contrast, 3))
	}
	layer(v, func(a, b reg.VecVirtual, half int, to Mem) {
		responses := v.apply(v.VPMULHRSW, reciprocals[half], v.pair(v.rightBy(a, shifts[half]), v.rightBy(b, shifts[half])))
		v.move(responses, to)
		v.move(v.size16(responses), to.Idx(magnitudes, 1))
	})
}

// denseLayer writes outputs of at least floor.
func denseLayer(v *vectors) {
	v.function("denseLayer", "func(out *int16, in *int16, weights *int16, pairs int, groups int, floor int)")
	floor := v.broadcast16(v.argument("floor"))
	layer(v, func(a, b reg.VecVirtual, _ int, to Mem) {
		v.move(v.apply(v.VPMAXSW, floor, v.pair(v.right(a, kernel.WeightBits), v.right(b, kernel.WeightBits))), to)
	})
}

// mixtures equals the plain mixture. It stores each part at its row, offset bytes along.
func mixtures(v *vectors) {
	v.function("mixtures", "func(rows *[4]*int16, offset int, responses *int16, outputs *int16, pairs int, frame *int16, constants *int32)")
	responses, outputs, frame, constants := v.argument("responses"), v.argument("outputs"), v.argument("frame"), v.argument("constants")
	sums, response := [2]reg.VecVirtual{v.zero(), v.zero()}, v.copied(responses)
	v.repeat(v.argument("pairs"), func() {
		for half, sum := range sums {
			v.addProducts(sum, v.load(v.at(response, half)), v.at(outputs, half))
		}
		v.ADDQ(U32(2*v.width), response)
		v.ADDQ(U32(2*v.width), outputs)
	})
	var parts [kernel.MixtureParts][2]reg.VecVirtual
	for half, sum := range sums {
		output := func(number int) reg.VecVirtual {
			return v.right(v.left(v.load(v.at(outputs, number&^1+half)), uint8(16-16*(number&1))), 16)
		}
		contrast := v.load(v.at(frame, frameContrast+half))
		eighths := v.right(contrast, 3)
		mean := func(offset Op) reg.VecVirtual {
			mantissa := v.plus(v.left(v.masked(eighths, 7), 1), v.constant(17))
			halves := v.rightBy(v.timesSmall(v.clamp(offset, math.MinInt16, math.MaxInt16), mantissa), v.minus(v.load(v.constant(13)), v.right(contrast, 6)))
			return v.lesser(v.plus(v.right(v.plus(halves, v.constant(1)), 1), v.at(frame, frameBase+half)), v.field(constants, blockTop))
		}
		scale := func(component int) reg.VecVirtual {
			scale := v.plus(v.right(v.plus(output(kernel.OutputScale+component), v.constant(64+kernel.ScaleBias<<7)), 7), eighths)
			return v.lesser(v.greater(scale, v.field(constants, blockLeastScale)), v.constant(kernel.MaxScale))
		}
		offset, further := v.right(sum, kernel.UnitBits), v.zero()
		v.addProducts(further, v.load(v.at(responses, half)), v.at(outputs, kernel.OutputGates+half))
		v.addProducts(further, v.masked(v.load(v.at(responses, 2+half)), 0xffff), v.at(outputs, kernel.OutputGates+2+half))
		parts[kernel.MixtureMean][half] = mean(offset)
		parts[kernel.MixtureSecondMean][half] = mean(v.plus(v.plus(offset, output(kernel.OutputOffset)), v.right(further, kernel.UnitBits)))
		parts[kernel.MixtureScales][half] = v.apply(v.or, scale(0), v.right(v.left(scale(1), 24), 16))
		odds := v.clamp(v.right(v.plus(output(kernel.OutputOdds), v.constant(64)), 7), -kernel.MaxOdds, kernel.MaxOdds)
		clipping := v.clamp(v.minus(v.load(v.constant(kernel.ClippingBias)), v.right(output(kernel.OutputClipping), 6)), -kernel.MaxClipping, kernel.MaxClipping)
		parts[kernel.MixtureOdds][half] = v.apply(v.or, v.masked(odds, 0xff), v.left(clipping, 8))
	}
	rows, offset := v.argument("rows"), v.argument("offset")
	for i, halves := range parts {
		v.move(v.joined(halves), Mem{Base: v.copied(Mem{Base: rows, Disp: 8 * i}), Index: offset, Scale: 1})
	}
	v.finish()
}
