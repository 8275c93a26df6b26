package imagefile

import (
	"errors"

	"github.com/parallax/parallax/raster"
)

// Reproduces returns nil if the file original is safe to delete: Restore(m) gives
// it again, byte for byte or, for PNG and compressed TIFF, but for how the samples
// are compressed. Otherwise it says what would be lost. The file's name takes no part.
//
// An image from a stream of format 1 passes if only the file's spelling changes.
// So this, and not a comparison of metadata, also tells whether a stream or a
// restored file that is there already is the right one.
//
// Decode accounts for every byte itself, so a camera need not call this. It is a
// second opinion, for pack and verify. It copies nothing for an uncompressed
// file, and costs a compression and two decodes for the others.
func Reproduces(original []byte, m *raster.Image) error {
	read, notes, err := Decode(original)
	switch {
	case err != nil:
		return err
	case read.Hash() != m.Hash():
		return errors.New("the samples differ")
	case read.Format != m.Format || !SameMetadata(read.Metadata, m.Metadata):
		return errors.New("the samples are the same, but not the metadata")
	case len(notes) > 0:
		return errors.New(notes[0])
	}
	return nil
}
