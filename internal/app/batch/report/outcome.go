package report

import "slices"

// A Status is what became of a file.
type Status string

// The statuses.
const (
	Written  Status = "written"
	Verified Status = "verified"
	Done     Status = "done"    // its outputs were there already
	Copied   Status = "copied"  // whole, for a Cause
	Matched  Status = "matched" // an original that can be had back
	Skipped  Status = "skipped" // a file that the command has no use for
	Failed   Status = "failed"
)

// A Cause is why a file was copied and not packed.
type Cause string

// The causes.
const (
	SideFile    Cause = "side_file"
	Unsupported Cause = "unsupported"
	Damaged     Cause = "damaged"
	Undecodable Cause = "undecodable"
	WouldGrow   Cause = "would_grow"
	NameTaken   Cause = "name_taken"
)

// Sizes measure one image, or the sum of those that were worked on.
type Sizes struct {
	Pixels      int64 `json:"pixels,omitempty"`
	RawBytes    int64 `json:"raw_bytes,omitempty"`
	SourceBytes int64 `json:"source_bytes,omitempty"`
	StreamBytes int64 `json:"stream_bytes,omitempty"`
	// Bits is what the decoder used.
	Bits int64 `json:"bits_used,omitempty"`
}

func (s *Sizes) add(other Sizes) {
	s.Pixels += other.Pixels
	s.RawBytes += other.RawBytes
	s.SourceBytes += other.SourceBytes
	s.StreamBytes += other.StreamBytes
	s.Bits += other.Bits
}

// An Outcome is the report on one file.
type Outcome struct {
	File Text `json:"file"`
	// FileBytes is the exact name, where that is not UTF-8. Report fills it.
	FileBytes []byte `json:"file_base64,omitempty"`
	Status    Status `json:"status"`
	Cause     Cause  `json:"cause,omitempty"`
	Output    Text   `json:"output,omitempty"`
	// Unpaired marks a frame that was packed or pulled alone, for want of its partner.
	Unpaired bool `json:"unpaired,omitempty"`
	Sizes
	Map *Map `json:"map,omitempty"`
	// LatencySeconds runs from a frame's arrival at a camera that is followed until it is saved.
	LatencySeconds float64 `json:"latency_seconds,omitempty"`
	// RoundTrips counts those that a frame from a camera waited for.
	RoundTrips int    `json:"round_trips,omitempty"`
	Notes      []Text `json:"notes,omitempty"`
	Error      Text   `json:"error,omitempty"`
}

// Note adds warnings about the file.
func (o *Outcome) Note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(o.Notes, Text(note)) {
			o.Notes = append(o.Notes, Text(note))
		}
	}
}
