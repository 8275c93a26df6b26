package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/raster"
)

// A run plays its scenes for equal times.
type run struct {
	name      string
	roundTrip time.Duration
	// limit is the downlink's bytes a second, or 0.
	limit float64
	// rate is the frames a second.
	rate   float64
	length time.Duration
	// files says that the frames are renamed into a folder, and not written to a pipe.
	files  bool
	scenes []*scene
}

const (
	// lead lets the base station start before the first frame.
	lead = time.Second
	// warmUp is left out of the latencies and round trips, but not of the bytes.
	warmUp = time.Second
	// overtime is how long a base station that is behind may go on after the last frame is due.
	overtime = 10 * time.Second
)

func (r run) frames() int { return int(r.length.Seconds() * r.rate) }

// at returns the scene of a frame, and its place there.
func (r run) at(frame int) (*scene, int) {
	s := r.scenes[frame*len(r.scenes)/r.frames()]
	turn := len(s.frames) - 1
	return s, min(frame%(2*turn), 2*turn-frame%(2*turn))
}

func (r run) play(dir string) (*figures, error) {
	references, frames := filepath.Join(dir, "left"), filepath.Join(dir, "right")
	defer os.RemoveAll(dir)
	if err := errors.Join(os.MkdirAll(references, 0o700), os.MkdirAll(frames, 0o700)); err != nil {
		return nil, err
	}
	for i := range r.frames() {
		s, place := r.at(i)
		if err := os.Link(s.references[place], filepath.Join(references, frameName(i, s.frames[place]))); err != nil {
			return nil, err
		}
	}
	input, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	defer pipe.Close() // only now, or the camera would end before it is measured
	camera, address, err := r.startCamera(input, frames)
	if err != nil {
		return nil, err
	}
	defer camera.kill()
	relay, err := newRelay(address, r.roundTrip/2, r.limit)
	if err != nil {
		return nil, err
	}
	defer relay.Close()
	base, err := start(nil, "decode", "http://"+relay.Addr().String(), "--ref", references, "-o", filepath.Join(dir, "out"), "--follow", "--device", "cpu")
	if err != nil {
		return nil, err
	}
	defer base.kill()
	go r.feed(pipe, frames)
	f, err := r.watch(camera, base)
	f.down, f.up = float64(relay.down.Load()), float64(relay.up.Load())
	return f, err
}

func (r run) startCamera(input *os.File, folder string) (camera *process, address string, err error) {
	m := r.scenes[0].frames[0]
	format := map[[2]int]string{{1, 1}: "gray", {1, 2}: "gray16be", {3, 1}: "rgb24", {3, 2}: "rgb48be"}[[2]int{m.Channels, m.SampleBytes()}]
	source := []string{"-", "--raw", fmt.Sprintf("%dx%d", m.Width, m.Height), "--pixel-format", format, "--numbered"}
	if r.files {
		source = []string{folder}
	}
	if camera, err = start(input, append([]string{"serve", "--listen", "127.0.0.1:0"}, source...)...); err != nil {
		return nil, "", err
	}
	var hello struct{ URL string }
	if err := camera.said.Decode(&hello); err != nil {
		camera.kill()
		return nil, "", err
	}
	go func() {
		for camera.said.Decode(new(json.RawMessage)) == nil {
		}
	}()
	return camera, strings.TrimPrefix(hello.URL, "http://"), nil
}

// feed stops at the first error, which shows as frames that are not saved.
func (r run) feed(pipe *os.File, folder string) {
	var err error
	for i, first := 0, time.Now().Add(lead); i < r.frames() && err == nil; i++ {
		time.Sleep(time.Until(first.Add(time.Duration(float64(i) / r.rate * float64(time.Second)))))
		if m := r.frame(i); r.files {
			err = imagefile.Write(filepath.Join(folder, frameName(i, m)), m, false)
		} else {
			_, err = pipe.Write(m.Pix)
		}
	}
}

func (r run) frame(i int) *raster.Image {
	s, place := r.at(i)
	return s.frames[place]
}

// watch measures until every frame is saved, or the time is up.
func (r run) watch(camera, base *process) (*figures, error) {
	f := &figures{run: r}
	deadline := time.AfterFunc(lead+r.length+overtime, func() { _ = base.Process.Kill() })
	var cameraTimes, baseTimes []time.Duration
	for f.saved < r.frames() {
		var o report.Outcome
		if err := base.said.Decode(&o); err != nil && (deadline.Stop() || f.saved == 0) {
			return f, fmt.Errorf("reading from the base station: %w", err)
		} else if err != nil {
			break
		}
		frame, err := r.check(o)
		if err != nil {
			return f, err
		}
		s, place := r.at(frame)
		if f.saved, f.packed = f.saved+1, f.packed+s.packed[place]; float64(frame) >= warmUp.Seconds()*r.rate {
			f.latencies, f.roundTrips = append(f.latencies, o.LatencySeconds), append(f.roundTrips, float64(o.RoundTrips))
		}
		if cpu, resident := base.cpu(), base.mebibytes("VmRSS"); resident > 0 { // not once it is killed
			f.memory, cameraTimes, baseTimes = append(f.memory, resident), append(cameraTimes, camera.cpu()), append(baseTimes, cpu)
			f.cameraPeak, f.basePeak = camera.mebibytes("VmHWM"), max(f.basePeak, base.mebibytes("VmHWM"))
		}
	}
	deadline.Stop()
	f.cameraCPU, f.baseCPU = steadyStep(cameraTimes), steadyStep(baseTimes)
	return f, nil
}

// steadyStep is the mean step in the second half of some running totals.
func steadyStep(totals []time.Duration) time.Duration {
	if totals = totals[len(totals)/2:]; len(totals) < 2 {
		return 0
	}
	return (totals[len(totals)-1] - totals[0]) / time.Duration(len(totals)-1)
}

// check compares a saved frame with the original, and deletes it.
func (r run) check(o report.Outcome) (frame int, err error) {
	if _, err := fmt.Sscanf(string(o.File), "%8d", &frame); err != nil || o.Status != report.Written {
		return 0, fmt.Errorf("the base station says %+v", o)
	}
	data, err := os.ReadFile(string(o.Output))
	if err == nil && !bytes.HasSuffix(data, r.frame(frame).Pix) {
		err = fmt.Errorf("frame %d differs from the original", frame)
	}
	return frame, errors.Join(err, os.Remove(string(o.Output)))
}
