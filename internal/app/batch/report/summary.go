package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/parallax/parallax/link"
)

// A Command is what is being reported on.
type Command string

// The commands.
const (
	Encode    Command = "encode"
	Pack      Command = "pack"
	Decode    Command = "decode"
	Verify    Command = "verify"
	Disparity Command = "disparity"
)

// A Summary counts files by status. Its Sizes cover those that were written or verified.
type Summary struct {
	Command  Command `json:"command"`
	Written  int     `json:"written"`
	Verified int     `json:"verified"`
	Done     int     `json:"done"`
	Copied   int     `json:"copied"`
	Matched  int     `json:"matched"`
	Skipped  int     `json:"skipped"`
	Failed   int     `json:"failed"`
	// Causes divides Copied, for pack and encode.
	Causes map[Cause]int `json:"causes,omitempty"`
	// Unpaired counts the frames that were packed alone, for want of their partners.
	Unpaired int `json:"unpaired,omitempty"`
	// Waiting counts the frames that were not finished when following ended.
	Waiting int `json:"waiting,omitempty"`
	// Stopped means that the command ended early.
	Stopped bool `json:"stopped,omitempty"`
	Sizes
	Seconds float64 `json:"seconds"`
	Device  string  `json:"device,omitempty"`
	Link    *Link   `json:"link,omitempty"`
	// Score covers the maps that have a truth.
	Score *Score `json:"score,omitempty"`
	// Keep lists the folders of references that the streams need, once the originals are gone.
	Keep []Text `json:"keep,omitempty"`
	// Suggestions are flags that would pair views that were packed alone.
	Suggestions []Text `json:"suggestions,omitempty"`
}

// Link measures a live decode.
type Link struct {
	link.Traffic
	FramesPerSecond float64 `json:"frames_per_second"`
	// Latency covers the frames that arrived while the camera was followed, and FrameRoundTrips all that were pulled.
	Latency         Spread `json:"latency_seconds,omitzero"`
	FrameRoundTrips Spread `json:"frame_round_trips,omitzero"`
}

// A Spread sums up a measure of many frames.
type Spread struct {
	Median      float64 `json:"median"`
	NinthDecile float64 `json:"ninth_decile"`
	Most        float64 `json:"most"`
}

func (s *Summary) add(o Outcome) {
	*map[Status]*int{
		Written: &s.Written, Verified: &s.Verified, Done: &s.Done, Copied: &s.Copied,
		Matched: &s.Matched, Skipped: &s.Skipped, Failed: &s.Failed,
	}[o.Status]++
	if o.Status == Written || o.Status == Verified {
		s.Sizes.add(o.Sizes)
	}
	if o.Status == Written && o.Unpaired {
		s.Unpaired++
	}
	if o.Map != nil && o.Map.Score != nil {
		total := *cmp.Or(s.Score, &Score{})
		total.add(o.Map.Score)
		s.Score = &total
	}
	if o.Cause != "" {
		if s.Causes == nil {
			s.Causes = map[Cause]int{}
		}
		s.Causes[o.Cause]++
	}
}

// Files counts every outcome.
func (s *Summary) Files() int {
	return s.Written + s.Verified + s.Done + s.Copied + s.Matched + s.Skipped + s.Failed
}

func (s *Summary) String() string {
	var lines, counts []string
	alone := "packed without a partner"
	if s.Command == Decode {
		alone = "decoded without a partner"
	}
	if s.Pixels > 0 {
		lines = append(lines, s.work()...)
	}
	for _, c := range []struct {
		n          int
		noun, text string
	}{
		{s.Done, "file", "already done"}, {s.Copied, "file", "copied" + s.causes()}, {s.Skipped, "other file", "skipped"},
		{s.Unpaired, "frame", alone},
		{s.Matched, "original", "matched"}, {s.Waiting, "frame", "still waiting"}, {s.Failed, "file", "failed"},
	} {
		if c.n > 0 {
			counts = append(counts, Count(c.n, c.noun)+" "+c.text)
		}
	}
	if len(counts) > 0 {
		lines = append(lines, strings.Join(counts, ", "))
	}
	if s.Score != nil {
		lines = append(lines, s.Score.String())
	}
	if l := s.Link; l != nil {
		lines = append(lines, fmt.Sprintf("link: %s down, %s up, %s, %.1f frames a second",
			byteSize(l.Down), byteSize(l.Up), Count(int(l.RoundTrips), "round trip"), l.FramesPerSecond))
		if t := l.FrameRoundTrips; t.Most > 0 {
			lines = append(lines, fmt.Sprintf("round trips for a frame: median %.0f, ninth decile %.0f, most %.0f", t.Median, t.NinthDecile, t.Most))
		}
		if t := l.Latency; t.Most > 0 {
			lines = append(lines, fmt.Sprintf("latency: median %.3f s, ninth decile %.3f s, most %.3f s", t.Median, t.NinthDecile, t.Most))
		}
	}
	for _, dir := range s.Keep {
		lines = append(lines, "keep the references in "+Printable(string(dir)))
	}
	for _, flags := range s.Suggestions {
		lines = append(lines, "these look like stereo pairs, which pack smaller with "+Printable(string(flags)))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s *Summary) causes() string {
	var parts []string
	for _, c := range []struct {
		Cause
		text string
	}{
		{SideFile, "not an image"}, {Unsupported, "cannot be packed whole"}, {WouldGrow, "would grow"},
		{Damaged, "damaged"}, {Undecodable, "a stream that does not decode"}, {NameTaken, "no name for its stream"},
	} {
		if n := s.Causes[c.Cause]; n > 0 {
			parts = append(parts, c.text+": "+humanize.Comma(int64(n)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

func (s *Summary) work() []string {
	pixels := float64(s.Pixels)
	share := func(part, whole int64) string {
		return fmt.Sprintf("%.1f%% of %s", 100*float64(part)/float64(whole), byteSize(whole))
	}
	speed := fmt.Sprintf("%.2f s, %.2f Mpixel/s", s.Seconds, pixels/s.Seconds/1e6)
	if s.Device != "" {
		speed += " on " + s.Device
	}
	size := fmt.Sprintf("%s into %s, %.3f bits a pixel: %s raw, %s in source files", Count(s.Written, "image"),
		byteSize(s.StreamBytes), float64(8*s.StreamBytes)/pixels, share(s.StreamBytes, s.RawBytes), share(s.StreamBytes, s.SourceBytes))
	used := fmt.Sprintf("using %s bits, %.3f a pixel: %s raw", humanize.Comma(s.Bits), float64(s.Bits)/pixels, share(s.Bits/8, s.RawBytes))
	switch s.Command {
	case Encode:
		return []string{"encoded " + size, speed, "complete streams hold every bit; 'parallax pack' or 'parallax serve' is what saves space"}
	case Pack:
		return []string{"packed " + size, speed}
	case Disparity:
		return []string{"wrote " + Count(s.Written, "map"), speed}
	case Decode:
		return []string{"decoded " + Count(s.Written, "image") + " " + used, speed}
	}
	return []string{"verified " + Count(s.Verified, "stream") + " " + used, speed}
}
