package neon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Every encoded instruction has ARM's text as its comment, which another assembler must encode alike.
func TestWordsAreWhatLLVMAssembles(t *testing.T) {
	if _, err := exec.LookPath("llvm-mc"); err != nil {
		t.Skip(err)
	}
	files, _ := filepath.Glob("../../*_gen_arm64.s") // the pattern is well formed
	var words, texts []string
	for _, file := range append(files, "../../../internal/core/matrix/product_gen_arm64.s") {
		assembly, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`WORD \$0x(\w+) // (.*)`).FindAllStringSubmatch(string(assembly), -1) {
			words, texts = append(words, match[1]), append(texts, match[2])
		}
	}
	assembler := exec.Command("llvm-mc", "-triple=aarch64", "-mcpu=cortex-a72", "-show-encoding")
	assembler.Stdin = strings.NewReader(strings.Join(texts, "\n"))
	listing, err := assembler.CombinedOutput()
	encodings := regexp.MustCompile(`\[0x(..),0x(..),0x(..),0x(..)\]`).FindAllSubmatch(listing, -1)
	if err != nil || len(words) == 0 || len(encodings) != len(words) {
		t.Fatalf("%d encodings of %d words: %v\n%.1000s", len(encodings), len(words), err, listing)
	}
	for i, bytes := range encodings {
		if want := fmt.Sprintf("%s%s%s%s", bytes[4], bytes[3], bytes[2], bytes[1]); words[i] != want {
			t.Errorf("%s is %s, not %s", texts[i], words[i], want)
		}
	}
}
