package shaders

import (
	"io/fs"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/parallax/parallax/engine"
)

// Mesa accepts GLSL that other vendors refuse, so the Khronos compiler has its say too.
func TestKhronosCompilerAcceptsEveryShader(t *testing.T) {
	validator, err := exec.LookPath("glslangValidator")
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	for _, s := range All() {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			source, err := s.Source()
			if err != nil {
				t.Fatal(err)
			}
			command := exec.CommandContext(t.Context(), validator, "--stdin", "-S", "comp", "-l")
			command.Stdin = strings.NewReader(source)
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// Mesa and glslang let these pass, and stricter drivers do not.
func TestSourcesAvoidWhatSomeDriversRefuse(t *testing.T) {
	refused := regexp.MustCompile(`[^[:ascii:]]|\b(readonly|writeonly) .*buffer\b`)
	for _, s := range All() {
		source, err := s.Source()
		if found := refused.FindString(source); err != nil || found != "" {
			t.Errorf("%s has %q; error %v", s.Name, found, err)
		}
	}
}

func TestEveryFileIsRegistered(t *testing.T) {
	names, err := fs.Glob(files, "*.comp")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		if registry[strings.TrimSuffix(name, ".comp")] == nil {
			t.Errorf("no job runs %s", name)
		}
	}
}

func TestJobStruct(t *testing.T) {
	type Plane struct {
		At     engine.Addr
		Stride int32
	}
	type nested struct {
		Plane
		Views [2]Plane
		Other Plane
		Taps  [2][3]int32
	}
	const want = "struct PlaneType {\n\tuint At;\n\tint Stride;\n};\n" +
		"struct Job {\n\tuint At;\n\tint Stride;\n\tPlaneType Views[2];\n\tPlaneType Other;\n\tint Taps[2][3];\n};\n#define JOB_HAS_ARRAY\n"
	var text strings.Builder
	if err := jobStruct(reflect.TypeFor[nested]())(&text); err != nil || text.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &text, want)
	}
	if err := jobStruct(reflect.TypeFor[struct{ Narrow int16 }]())(&text); err == nil {
		t.Error("a 16-bit field was accepted")
	}
}
