package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/parallax/parallax/internal/app/batch/report"
	"github.com/parallax/parallax/raster"
)

// A run plays its scenes for equal times.
type run struct {
	name      string
	roundTrip time.Duration
	// limit is the downlink's bytes a second, or 0.
	limit  float64
	length time.Duration
	scenes []*scene
}

// warmUp is left out of the latencies and round trips, but not of the bytes.
const warmUp = time.Second

func (r run) frames() int { return int(r.length.Seconds() * *rate) }

// at returns the scene of a frame, and its place there.
func (r run) at(frame int) (*scene, int) {
	s := r.scenes[frame*len(r.scenes)/r.frames()]
	turn := len(s.frames) - 1
	return s, min(frame%(2*turn), 2*turn-frame%(2*turn))
}

func pixelFormat(m *raster.Image) string {
	return map[[2]int]string{{1, 1}: "gray", {1, 2}: "gray16be", {3, 1}: "rgb24", {3, 2}: "rgb48be"}[[2]int{m.Channels, m.SampleBytes()}]
}

func (r run) play(dir string) error {
	m, references, out := r.scenes[0].frames[0], filepath.Join(dir, "left"), filepath.Join(dir, "out")
	if err := os.MkdirAll(references, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	packed := 0.0
	for i := range r.frames() {
		s, place := r.at(i)
		if err := os.Link(s.references[place], filepath.Join(references, frameName(i, m))); err != nil {
			return err
		}
		packed += s.packed[place]
	}

	camera := exec.Command(*binary, "serve", "-", "--raw", fmt.Sprintf("%dx%d", m.Width, m.Height), "--pixel-format", pixelFormat(m), "--numbered", "--listen", "127.0.0.1:0", "--json")
	feed, err := camera.StdinPipe()
	if err != nil {
		return err
	}
	said, err := start(camera)
	if err != nil {
		return err
	}
	defer kill(camera)
	var hello struct{ URL string }
	if err := said.Decode(&hello); err != nil {
		return err
	}
	relay, err := newRelay(strings.TrimPrefix(hello.URL, "http://"), r.roundTrip/2, r.limit)
	if err != nil {
		return err
	}
	defer relay.Close()
	base := exec.Command(*binary, "decode", "http://"+relay.Addr().String(), "--ref", references, "-o", out, "--follow", "--json", "--device", "cpu")
	outcomes, err := start(base)
	if err != nil {
		return err
	}
	defer kill(base)
	go r.feed(feed)
	go func() {
		for said.Decode(new(json.RawMessage)) == nil {
		}
	}()

	var latencies, roundTrips, memory []float64
	for range r.frames() {
		o, frame, err := r.check(outcomes)
		if err != nil {
			return err
		}
		if memory = append(memory, residentMiB(base)); float64(frame) >= warmUp.Seconds()**rate {
			latencies, roundTrips = append(latencies, o.LatencySeconds), append(roundTrips, float64(o.RoundTrips))
		}
	}
	kill(base)
	kill(camera)
	perFrame := func(c *exec.Cmd) float64 {
		return 1000 * (c.ProcessState.UserTime() + c.ProcessState.SystemTime()).Seconds() / float64(r.frames())
	}
	down, tenth := float64(relay.down.Load()), len(memory)/10
	fmt.Printf("| %s | %d | %.3f | %.3f | %.3f | %.0f | %.0f | %.3f | %.4f | %.3f | %.1f | %.0f | %.0f | %.0f |\n", r.name, r.frames(),
		quantile(latencies, 0.5), quantile(latencies, 0.9), quantile(latencies, 1), quantile(roundTrips, 0.5), quantile(roundTrips, 0.9),
		down/packed, float64(relay.up.Load())/packed, 8*down/float64(r.frames()*m.Width*m.Height), perFrame(camera), perFrame(base),
		quantile(memory[tenth:2*tenth], 0.5), quantile(memory[9*tenth:], 0.5))
	return nil
}

func (r run) feed(camera io.WriteCloser) {
	defer camera.Close()
	first := time.Now().Add(time.Second) // for the base station to start
	for i := range r.frames() {
		time.Sleep(time.Until(first.Add(time.Duration(float64(i) / *rate * float64(time.Second)))))
		s, place := r.at(i)
		if _, err := camera.Write(s.frames[place].Pix); err != nil {
			return
		}
	}
}

// check reads the next outcome, compares its file with the original, and deletes it.
func (r run) check(outcomes *json.Decoder) (o report.Outcome, frame int, err error) {
	if err := outcomes.Decode(&o); err != nil {
		return o, 0, err
	}
	if _, err := fmt.Sscanf(string(o.File), "%8d", &frame); err != nil || o.Status != report.Written {
		return o, 0, fmt.Errorf("the base station says %+v", o)
	}
	data, err := os.ReadFile(string(o.Output))
	if s, place := r.at(frame); err == nil && !bytes.HasSuffix(data, s.frames[place].Pix) {
		err = fmt.Errorf("frame %d differs from the original", frame)
	}
	return o, frame, errors.Join(err, os.Remove(string(o.Output)))
}

func start(c *exec.Cmd) (*json.Decoder, error) {
	c.Stderr = os.Stderr
	out, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return json.NewDecoder(out), c.Start()
}

func kill(c *exec.Cmd) {
	_ = c.Process.Kill() // it may have ended
	_ = c.Wait()
}

// residentMiB is 0 except on Linux.
func residentMiB(c *exec.Cmd) float64 {
	var size, resident int
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", c.Process.Pid))
	_, _ = fmt.Sscan(string(data), &size, &resident)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}

func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[min(int(share*float64(len(values))), len(values)-1)]
}
