package batch

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/stereo"
)

// A MapFormat is a kind of file for a map. The empty one leaves the choice to the file's name, and is otherwise PFM.
type MapFormat string

// The formats.
const (
	PFM       MapFormat = "pfm"
	ColourPNG MapFormat = "png"
	KITTI     MapFormat = "kitti"
)

func (f MapFormat) extension() string {
	if f == ColourPNG || f == KITTI {
		return ".png"
	}
	return ".pfm"
}

// of returns the format of a single output, unless its name cannot be one of f's.
func (f MapFormat) of(path string) (MapFormat, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case path == tree.Standard || isDestinationFolder(path) || ext == f.extension():
		return f, nil
	case f != "":
		return "", Usagef("%q must end in %s for --format %s", path, f.extension(), f)
	case ext == ColourPNG.extension():
		return ColourPNG, nil
	}
	return "", Usagef("%q must end in .pfm or .png", path)
}

// A mapOutput is where one kind of map goes: a file, or a folder.
type mapOutput struct {
	flag   string
	format MapFormat
}

func (s *Session) saveMap(j *Job, o *output, format MapFormat, m *stereo.Map) error {
	write := m.WritePFM
	switch format {
	case ColourPNG:
		write = m.WritePNG
	case KITTI:
		if write = m.WriteKITTI; !m.FitsKITTI() {
			low, high := m.Span()
			j.Outcome.Note(fmt.Sprintf("its disparities run from %g to %g; KITTI's PNG holds 0 to 256, and has the others as unknown", low, high))
		}
	default:
	}
	return s.save(j, o, report.Written, write)
}
