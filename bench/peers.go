package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

var errPeer = errors.New("the peer failed")

// jpegXLEfforts are its fastest, a quick one, its default and its highest.
var jpegXLEfforts = []int{1, 3, 7, 9}

// findJPEGXL returns an error unless its tools are here.
func findJPEGXL() error {
	for _, tool := range []string{"cjxl", "djxl"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on the PATH", tool)
		}
	}
	return nil
}

// jpegXL codes the coded view alone, losslessly.
func jpegXL(effort int) tripFunc {
	return func(ctx context.Context, s *sample) (trip, error) {
		folder, err := os.MkdirTemp("", "parallax-bench-")
		if err != nil {
			return trip{}, err
		}
		defer os.RemoveAll(folder)
		t, err := roundTripJPEGXL(ctx, folder, s.Coded, effort)
		if err != nil {
			return t, fmt.Errorf("%w on %s: %w", errPeer, s.Name, err)
		}
		return t, nil
	}
}

func roundTripJPEGXL(ctx context.Context, folder string, m *raster.Image, effort int) (t trip, err error) {
	m = m.Canonical()
	m = &raster.Image{Width: m.Width, Height: m.Height, Channels: m.Channels, MaxVal: m.MaxVal, Pix: m.Pix}
	// PNM has no alpha.
	extension := [...]string{1: ".pgm", 2: ".png", 3: ".ppm", 4: ".png"}[m.Channels]
	source, stream, result := filepath.Join(folder, "source"+extension), filepath.Join(folder, "stream.jxl"), filepath.Join(folder, "result"+extension)
	if err := imagefile.Write(source, m, true); err != nil {
		return t, err
	}
	if t.encode, err = reportedSpeed(ctx, "cjxl", source, stream, "-d", "0", "-e", strconv.Itoa(effort)); err != nil {
		return t, err
	}
	if t.decode, err = reportedSpeed(ctx, "djxl", stream, result, "--num_reps="+strconv.Itoa(leastRepeats)); err != nil {
		return t, err
	}
	decoded, err := imagefile.Read(result)
	if err != nil {
		return t, err
	}
	if decoded.Canonical().Hash() != m.Hash() {
		return t, errors.New("it did not give the samples back")
	}
	info, err := os.Stat(stream)
	if err == nil {
		t.bytes = info.Size()
	}
	return t, err
}

var speedPattern = regexp.MustCompile(`([0-9.]+) MP/s`)

// reportedSpeed runs one of libjxl's tools on one thread, and returns the Mpixel/s that it
// prints. That is from memory to memory, without the start of the process and its files.
func reportedSpeed(ctx context.Context, name string, arguments ...string) (float64, error) {
	output, err := exec.CommandContext(ctx, name, append(arguments, "--num_threads=1")...).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(output))
	}
	return lastSpeed(output)
}

// lastSpeed skips the speed of reading the input, which some versions print first.
func lastSpeed(output []byte) (float64, error) {
	matches := speedPattern.FindAllSubmatch(output, -1)
	if matches == nil {
		return 0, fmt.Errorf("it printed no speed: %s", bytes.TrimSpace(output))
	}
	return strconv.ParseFloat(string(matches[len(matches)-1][1]), 64)
}
