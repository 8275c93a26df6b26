package plan

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parallax/parallax/internal/app/tree"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder makes files, of which all but those named .txt are images.
func folder(t *testing.T, names ...string) string {
	root := t.TempDir()
	for _, name := range names {
		content := "P5\n1 1\n255\n\x00"
		if strings.HasSuffix(name, ".txt") {
			content = "text"
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

func pairing(t *testing.T, root string, rules ...Rule) *Pairing {
	p, err := NewPairing(Request{Input: root, Rules: rules})
	must(t, err)
	return p
}

func spell(units iter.Seq[Unit]) (all []string) {
	for u := range units {
		var names []string
		for _, f := range u {
			names = append(names, filepath.ToSlash(f.Name))
		}
		all = append(all, strings.Join(names, " "))
	}
	return all
}

func TestRules(t *testing.T) {
	root := folder(t, "right/right_1.png", "left/left_1.pgm", "bright/2_right.png", "bright/2_left.png", "3.right", "3.left", "4_right.png")
	p := pairing(t, root, Rule{"right", "left"})
	for name, want := range map[string]string{"right/right_1.png": "left/left_1.pgm", "bright/2_right.png": "bright/2_left.png", "3.right": "3.left", "3.left": ""} {
		if got, err := p.Partner(filepath.FromSlash(name)); filepath.ToSlash(got.Name) != want || err != nil {
			t.Errorf("%s: got %+v and %v, want %s", name, got, err, want)
		}
	}
	if _, err := p.Partner("4_right.png"); !strings.Contains(fmt.Sprint(err), "4_left.*") {
		t.Errorf("a missing partner gives %v", err)
	}
	for want, rules := range map[string][]Rule{
		"<nil>": {{"right", "left"}}, "no image's path": {{"right", "left"}, {"rite", "left"}},
		"matches nothing (": {{"right", "lift"}}, "circle": {{"right", "left"}, {"left", "right"}},
	} {
		if err := pairing(t, root, rules...).Check(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: got %v, want %q", rules, err, want)
		}
	}
	for _, text := range []string{"", "a", "a=", "=b", "a=a", "a=b=c"} {
		if rule, err := ParseRule(text); err == nil {
			t.Errorf("%q is read as %+v", text, rule)
		}
	}
}

func TestSequencesKeepCamerasApartAndInOrder(t *testing.T) {
	names := []string{"a/notes.txt", "b/1.png"}
	for i := 1; i <= 10; i++ {
		names = append(names, fmt.Sprintf("a/%d_cam0.png", i), fmt.Sprintf("a/%d_cam1.png", i))
	}
	p := pairing(t, folder(t, names...), Rule{"cam1", "cam0"})
	const first = "a/1_camN.png a/2_camN.png a/3_camN.png a/4_camN.png a/5_camN.png a/6_camN.png a/7_camN.png a/8_camN.png"
	want := []string{strings.ReplaceAll(first, "N", "0"), strings.ReplaceAll(first, "N", "1"), "a/notes.txt", "a/9_cam0.png a/10_cam0.png", "a/9_cam1.png a/10_cam1.png", "b/1.png"}
	if got := spell(p.Sequences(Shard{})); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	parts := slices.Concat(spell(p.Sequences(Shard{0, 2})), spell(p.Sequences(Shard{1, 2})))
	if slices.Sort(parts); !slices.Equal(parts, slices.Sorted(slices.Values(want))) {
		t.Errorf("the shards have %q", parts)
	}
}

func TestStreamsComeJustAfterWhatTheyNeed(t *testing.T) {
	var w window
	add := func(name, reference, previous string) {
		s := stream{File: File{Name: filepath.FromSlash(name)}}
		s.Reference, s.Previous = reference, previous
		w = append(w, s)
	}
	add("a/1.plx", "../b/1.png", "")
	add("a/2.plx", "../b/", "1.plx")
	add("a/3.plx", "../b/3.png", "")
	add("b/1.plx", "", "")
	add("b/2.plx", "", "1.plx")
	add("b/3.plx", "", "lost.plx")
	add("c/1.plx", "2.plx", "2.plx") // a circle, as only a forged archive has
	add("c/2.plx", "1.plx", "1.plx")
	units := func(shard Shard) []string {
		return spell(func(yield func(Unit) bool) { w.emit(&planner{dealer: Dealer{Shard: shard}, yield: yield}) })
	}
	if got := units(Shard{}); !slices.Equal(got, []string{"b/1.plx b/2.plx", "a/1.plx a/2.plx", "b/3.plx", "a/3.plx", "c/1.plx c/2.plx"}) {
		t.Errorf("got %q", got)
	}
	if got := units(Shard{1, 3}); !slices.Equal(got, []string{"b/3.plx", "a/3.plx"}) {
		t.Errorf("a shard has %q", got)
	}
	if !w[0].Needed || w[1].Needed || !w[5].Needed {
		t.Errorf("the wrong streams are needed: %+v", w)
	}
}

func TestShardsAreEvenDespiteSideFiles(t *testing.T) {
	const count = 4
	groups := func(yield func(tree.Group) bool) {
		for i := 0; i < 101 && yield(tree.Group{Names: []string{fmt.Sprint(i, ".png")}}); i++ {
			yield(tree.Group{Names: []string{fmt.Sprint(i, "_pose.txt")}})
		}
	}
	var images []int
	var all []string
	for index := range count {
		own := spell(Singly(groups, Shard{index, count}))
		images, all = append(images, strings.Count(strings.Join(own, ""), ".png")), append(all, own...)
	}
	if slices.Sort(all); !slices.Equal(images, []int{26, 25, 25, 25}) || len(all) != 202 || len(slices.Compact(all)) != 202 {
		t.Errorf("the shards have %v images, and cover %d files", images, len(all))
	}
}

func TestSlurmArrayWithGapsIsRefused(t *testing.T) {
	for name, value := range map[string]string{"ID": "3", "MIN": "3", "MAX": "7", "COUNT": "2"} {
		t.Setenv("SLURM_ARRAY_TASK_"+name, value)
	}
	if s, err := ParseShard("slurm"); err == nil {
		t.Errorf("got %+v", s)
	}
}
