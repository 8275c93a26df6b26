package imagefile

import (
	"cmp"
	"slices"
)

// A claim is a span of a TIFF file that its directories account for.
type claim struct {
	span
	kind claimKind
}

type claimKind uint8

const (
	claimFixed   claimKind = iota // a header, a directory or a value, which may share bytes with another
	claimPatched                  // a list of offsets or counts
	claimBlock
)

// claims lists the header, the directories and their values.
func (t *tiffFile) claims(family []*directory) []claim {
	claims := []claim{{span: span{0, tiffHeaderSize}}}
	for _, d := range family {
		claims = append(claims, claim{span: d.span})
		for _, e := range d.entries {
			switch {
			case e.isInline():
			case d == t.first && (e == t.offsets || e == t.counts):
				claims = append(claims, claim{e.value, claimPatched})
			default:
				claims = append(claims, claim{span: e.value})
			}
		}
	}
	return claims
}

func (t *tiffFile) frameBytes() int64 {
	return int64(t.outline.Height) * ((int64(t.outline.Width)*int64(t.outline.Channels*t.depth) + 7) / 8)
}

func (t *tiffFile) hasTooMuchPadding() bool {
	return int64(t.blocks())*int64(t.tileHeight) > (t.frameBytes()+maxInflated)/int64(t.stride)
}

// mostCompressed is the most that any of the compressions makes of a block.
func (t *tiffFile) mostCompressed() int64 {
	return 2*int64(max(t.tileHeight, t.blockHeight))*int64(t.stride) + 64
}

// cut returns the file without its blocks, or the reason why it would not come back.
func (t *tiffFile) cut(data []byte, blocks []storedBlock) (*layout, error) {
	d := t.first
	switch {
	case d.more || d.has(tagSubIFDs):
		return nil, unsupported("the TIFF file has more than one page or image, such as an overview; save each in its own file")
	case d.number(tagImageDepth, 1) > 1:
		return nil, unsupported("the TIFF file holds a volume of %d images; save each in its own file", d.number(tagImageDepth, 1))
	case t.deepColors != nil:
		return nil, unsupported("the TIFF file's palette has 16-bit colours, and a stream's has 8-bit ones")
	case t.hasTooMuchPadding():
		return nil, errTooMuchMetadata
	}
	family, familyErr := d.family()
	claims := t.claims(family)
	for _, b := range blocks {
		claims = append(claims, claim{b.span, claimBlock})
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(a.at, b.at) })
	var end int64
	for _, c := range append(claims, claim{span: span{at: int64(len(data))}}) {
		if at := min(c.at, int64(len(data))); at > end {
			if err := checkUndescribed(data[end:at], t.frameBytes()); err != nil {
				return nil, err
			}
		}
		end = max(end, c.end())
	}
	if t.compression == compressionNone {
		holes, err := joinBlocks(blocks)
		if err != nil {
			return nil, err
		}
		return cut(data, holes...), nil
	}
	if familyErr != nil || end > int64(len(data)) || slices.ContainsFunc(family, func(d *directory) bool { return d.open }) {
		return nil, unsupported("a tag of the TIFF file points outside it, where its samples might go")
	}
	return t.cutCompressed(data, claims, family)
}

var errTIFFOverlap = unsupported("the TIFF file's strips or tiles share bytes with each other or with its tags")

// joinBlocks merges the spans of sorted blocks that touch.
func joinBlocks(blocks []storedBlock) (holes []span, err error) {
	for _, b := range blocks {
		switch last := len(holes) - 1; {
		case last < 0 || b.at > holes[last].end():
			holes = append(holes, b.span)
		case b.at < holes[last].end():
			return nil, errTIFFOverlap
		default:
			holes[last].size += b.size
		}
	}
	return holes, nil
}

// cutCompressed makes a layout in which the blocks may change their sizes. Those that
// outgrow their holes go after the last tag, and only a trailer gives way. No tag or directory
// need move, so no offset goes stale, not even one inside a maker's own data.
func (t *tiffFile) cutCompressed(data []byte, claims []claim, family []*directory) (*layout, error) {
	holes, err := findHoles(data, claims)
	if err != nil {
		return nil, err
	}
	d := t.first
	worst := t.mostCompressed()
	switch {
	case !isZero(data[holes[len(holes)-1].end():]) && slices.ContainsFunc(family, (*directory).hasPrivateTags):
		return nil, unsupported("the TIFF file ends in bytes that would move, and has private tags that may point to them")
	case t.listed(t.offsets) > t.blocks() || t.listed(t.counts) > t.blocks() || t.tileHeight > 0 && d.has(tagStripOffsets):
		return nil, unsupported("the TIFF file lists more strips or tiles than its image has")
	case worst > t.counts.largest() || int64(len(data))+worst*int64(t.blocks()) > t.offsets.largest():
		return nil, unsupported("the TIFF file's offsets or byte counts are too narrow for its samples to be compressed anew")
	}
	l := cut(data, holes...).loosen()
	kept := *d
	kept.file = l
	blank := make([]int64, t.blocks())
	if !kept.set(t.offsets, blank...) || !kept.set(t.counts, blank...) ||
		t.isFax() && (d.number(tagPredictor, 1) != 1 || !kept.set(d.integers(tagCompression), compressionDeflate)) { // there is no fax encoder
		return nil, unsupported("the TIFF file's tags cannot describe its samples once they are compressed anew")
	}
	return l, nil
}

// isAllClaimed wipes the claims from l, and reports whether only zeros are left.
func isAllClaimed(l *layout, claims []claim) bool {
	budget := 2 * int64(len(l.kept)) // values may share bytes, but not so that a small file takes long
	for _, c := range claims {
		if budget -= c.size; budget < 0 {
			return false
		}
		part, _ := l.slice(c.at, c.size)
		clear(part)
	}
	return isZero(l.kept)
}

func (d *directory) hasPrivateTags() bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return e.tag >= firstPrivateTag && directoryTags[e.tag] == "" })
}

// findHoles returns the runs of blocks, with the zeros among and after them.
// The last ends where the trailer starts, and may be empty.
func findHoles(data []byte, claims []claim) (holes []span, err error) {
	last := claim{} // the one that reaches furthest
	for _, c := range claims {
		if c.at < last.end() && (c.kind != claimFixed || last.kind != claimFixed) {
			return nil, errTIFFOverlap
		}
		gap := data[last.end():max(c.at, last.end())]
		blank := isZero(gap)
		if !blank && len(gap) > 1 && c.kind == claimBlock { // one byte is alignment
			// They may be about the blocks, as the size before each tile of a cloud-optimised GeoTIFF is.
			return nil, unsupported("the TIFF file has %d bytes before or among its compressed samples that no tag describes", len(gap))
		}
		if last.kind == claimBlock && blank {
			holes[len(holes)-1].size += int64(len(gap))
		}
		if c.kind == claimBlock && last.kind == claimBlock && blank {
			holes[len(holes)-1].size += c.size
		} else if c.kind == claimBlock {
			holes = append(holes, c.span)
		}
		if c.end() >= last.end() {
			last = c
		}
	}
	if last.kind != claimBlock {
		holes = append(holes, span{at: last.end()})
	}
	return holes, nil
}
