//go:build cgo && (glfw || (egl && linux))

package gpu

import (
	"fmt"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/parallax/parallax/engine"
	"github.com/parallax/parallax/shaders"
)

// A program is a shader that the driver has been given.
type program struct {
	id, shader uint32
	linked     bool
	pace
}

// compile hands over all the shaders before it asks after any, so that a driver can use several threads.
func (g *openGL) compile(needed []*shaders.Shader) error {
	for _, shader := range needed {
		if err := g.startCompiling(shader); err != nil {
			return err
		}
	}
	for _, shader := range needed {
		if log := g.programs[shader].awaitLink(); log != nil {
			return fmt.Errorf("%w: %s cannot compile %s.comp: %s", engine.ErrDeviceLost, g.device.Renderer, shader.Name, log)
		}
	}
	return nil
}

func (g *openGL) startCompiling(shader *shaders.Shader) error {
	if g.programs[shader] != nil {
		return nil
	}
	source, err := shader.Source()
	if err == nil && g.options.Rewrite != nil {
		source, err = g.options.Rewrite(shader.Name, source)
	}
	if err != nil {
		return err
	}
	text, free := gl.Strs(source + "\x00")
	defer free()
	p := &program{id: gl.CreateProgram(), shader: gl.CreateShader(gl.COMPUTE_SHADER)}
	gl.ShaderSource(p.shader, 1, text, nil)
	gl.CompileShader(p.shader)
	gl.AttachShader(p.id, p.shader)
	gl.LinkProgram(p.id)
	g.programs[shader] = p
	return nil
}

// awaitLink returns the driver's log if it failed.
func (p *program) awaitLink() (log []byte) {
	if p.linked {
		return nil
	}
	var status, length int32
	gl.GetProgramiv(p.id, gl.LINK_STATUS, &status)
	if p.linked = status != gl.FALSE; p.linked {
		return nil
	}
	log = make([]byte, 4096)
	if gl.GetShaderiv(p.shader, gl.COMPILE_STATUS, &status); status == gl.FALSE {
		gl.GetShaderInfoLog(p.shader, int32(len(log)), &length, &log[0])
	} else {
		gl.GetProgramInfoLog(p.id, int32(len(log)), &length, &log[0])
	}
	return log[:length]
}

// dispatch runs groups of the current program, in rows if they exceed an axis,
// and returns the number of pieces that it took.
func (p *program) dispatch(groups int) (pieces int) {
	for first := 0; first < groups; first += p.piece() {
		if pieces++; pieces > 1 {
			gl.Flush()
		}
		n := min(groups-first, p.piece())
		rows := (n + maxGroupsPerAxis - 1) / maxGroupsPerAxis
		gl.Uniform2ui(shaders.GroupsLocation, uint32(first), uint32(first+n))
		gl.DispatchCompute(uint32((n+rows-1)/rows), uint32(rows), 1)
	}
	return pieces
}
