//go:build cgo && (glfw || (egl && linux))

package gpu

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

const (
	minimumBlockBytes = 16 << 20
	// assumedMemory stands in where no extension reports the free memory.
	assumedMemory = 2 << 30

	currentAvailableVideoMemoryNVX = 0x9049
	vboFreeMemoryATI               = 0x87fb
)

// softwareRenderers are parts of the names of drivers that run on the CPU.
var softwareRenderers = []string{"llvmpipe", "softpipe", "swrast", "swiftshader", "basic render"}

// go-gl's function pointers are global, and the same for every context.
var loadFunctions = sync.OnceValue(gl.Init)

// An openGL is a driver.
type openGL struct {
	device     Device
	release    func()
	options    Options
	extensions map[string]bool
	programs   map[*shaders.Shader]*program
}

func openDriver(o Options) (driver, Device, error) {
	n, err := countDevices()
	if err != nil {
		return nil, Device{}, err
	}
	if o.Device < 0 || o.Device >= n {
		return nil, Device{}, fmt.Errorf("there is no such device: the last is gpu:%d", n-1)
	}
	release, err := openContext(o)
	if err != nil {
		return nil, Device{}, err
	}
	g := &openGL{release: release, options: o, extensions: map[string]bool{}, programs: map[*shaders.Shader]*program{}}
	if err = g.describe(o); err == nil && o.Precompile {
		err = g.compile(shaders.All())
	}
	if err != nil {
		release()
		return nil, Device{}, err
	}
	return g, g.device, nil
}

func (g *openGL) describe(o Options) error {
	if err := loadFunctions(); err != nil {
		return fmt.Errorf("its driver lacks %w", err)
	}
	text := func(name uint32) string { return gl.GoStr(gl.GetString(name)) }
	d := &g.device
	*d = Device{Index: o.Device, Renderer: text(gl.RENDERER), Vendor: text(gl.VENDOR), Version: text(gl.VERSION)}
	if 10*integer(gl.MAJOR_VERSION)+integer(gl.MINOR_VERSION) < 43 {
		return fmt.Errorf("%s has OpenGL %s, and compute shaders need 4.3", d.Renderer, d.Version)
	}
	d.Software = slices.ContainsFunc(softwareRenderers, func(name string) bool { return strings.Contains(strings.ToLower(d.Renderer), name) })
	if d.Software && o.HardwareOnly {
		return ErrSoftware
	}
	for i := range integer(gl.NUM_EXTENSIONS) {
		g.extensions[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, uint32(i)))] = true
	}

	// A quarter is left for staging buffers and other programs.
	d.MemoryBytes = max(g.freeMemory()/4*3, minimumBlockBytes)
	var block int64
	gl.GetInteger64v(gl.MAX_SHADER_STORAGE_BLOCK_SIZE, &block)
	// Drivers compute byte offsets as 32-bit integers, some of them signed.
	d.BlockBytes = int(min(max(block, minimumBlockBytes), d.MemoryBytes, 1<<31-1)) &^ (offsetAlignment - 1)
	if o.MinimumLimits {
		d.BlockBytes = minimumBlockBytes
	}
	return g.check()
}

func (g *openGL) freeMemory() int64 {
	var kibibytes int64
	switch {
	case g.extensions["GL_NVX_gpu_memory_info"]:
		kibibytes = integer(currentAvailableVideoMemoryNVX)
	case g.extensions["GL_ATI_meminfo"]:
		kibibytes = integer(vboFreeMemoryATI)
	}
	if kibibytes <= 0 {
		return assumedMemory
	}
	return kibibytes << 10
}

// integer returns the first value of a state variable.
func integer(name uint32) int64 {
	var values [4]int32
	gl.GetIntegerv(name, &values[0])
	return int64(values[0])
}

// check reports what has gone wrong since it was last called.
func (g *openGL) check() error {
	code := gl.GetError()
	if code == gl.CONTEXT_LOST || g.extensions["GL_ARB_robustness"] && gl.GetGraphicsResetStatusARB() != gl.NO_ERROR {
		return fmt.Errorf("%w: %s was reset", engine.ErrDeviceLost, g.device.Renderer)
	}
	switch code {
	case gl.NO_ERROR:
		return nil
	case gl.OUT_OF_MEMORY:
		return fmt.Errorf("%w: %s is out of memory", engine.ErrTooLarge, g.device.Renderer)
	}
	return fmt.Errorf("%w: %s reports OpenGL error %#x", engine.ErrDeviceLost, g.device.Renderer, code)
}

func (g *openGL) newArena() arena {
	return &buffers{
		openGL: g,
		upload: buffer{usage: gl.DYNAMIC_COPY}, download: buffer{usage: gl.DYNAMIC_COPY},
		toDevice: buffer{usage: gl.STREAM_DRAW}, toHost: buffer{usage: gl.STREAM_READ},
	}
}

// close frees every object, with the context that owns them.
func (g *openGL) close() { g.release() }
