package imagefile

import "cmp"

func inventoryOfTIFF(l *layout) (v inventory) {
	t, err := readTIFF(l)
	if err != nil {
		return v
	}
	d := t.first
	family, _ := d.family() // what cannot be read is left over
	claims := t.claims(family)
	for _, c := range claims {
		claims = append(claims, claim{span: span{c.end(), c.end() % 2}}) // the byte that aligns it
	}
	if !isAllClaimed(l.clone(), claims) {
		v.addOther("bytes that no tag describes")
	}
	for _, e := range d.entries {
		key := field{tag: e.tag, kind: e.kind}.key()
		unusual := e.tag == tagPhotometric && t.inverted || e.tag == tagExtraSamples && d.number(e.tag, 0) != alphaStraight
		switch _, known := fieldTypes[e.kind]; {
		case e.tag == tagColorMap && t.outline.Palette == nil:
			v.addOther("look-up table")
		case isStorageTag(e.tag) && !unusual:
		case directoryTags[e.tag] != "" || !known || e.kind == typeDirectory || e.tag == 0:
			v.addOther(cmp.Or(directoryTags[e.tag], describeTag(key)))
		case len(v.records) > 2*len(l.kept): // values may share bytes, but not so that a small file fills memory
			v.addOther(describeTag(key))
		default:
			v.add(key, d.bigEndian(e))
		}
	}
	return v
}
