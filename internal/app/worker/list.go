package worker

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/internal/app/archive"
	"github.com/parallax/parallax/internal/app/tree"
)

// surveyors is how many headers are read at once, which hides a network disk's delay.
const surveyors = 16

// An entry is a file of an archive.
type entry struct {
	file string
	// name is that of the original image, or empty for any other file.
	name    string
	stream  bool
	problem error
}

// list takes a folder's path. It answers with the names of the original images, and with the files that hold them.
func (c *call) list() error {
	root := string(c.arrays[0].data)
	if stat, err := os.Stat(root); err != nil {
		return tree.Plain(err)
	} else if !stat.IsDir() {
		return fmt.Errorf("%s is not a folder; read one stream with parallax.read", root)
	}
	var entries []*entry
	var survey errgroup.Group
	survey.SetLimit(surveyors)
	for g := range tree.Walk(root) {
		if g.Err != nil {
			return tree.Named(filepath.Join(root, g.Dir), g.Err)
		}
		for _, name := range g.Names {
			e := &entry{file: filepath.Join(g.Dir, name)}
			entries = append(entries, e)
			survey.Go(func() error {
				e.identify(root)
				return nil
			})
		}
	}
	_ = survey.Wait() // each entry has its own problem

	var names, files, warnings []string
	places := map[string]int{}
	for _, e := range entries {
		if e.problem != nil {
			warnings = append(warnings, tree.Named(filepath.Join(root, e.file), e.problem).Error())
		}
		switch at, taken := places[e.name]; {
		case e.name == "":
		case !taken:
			places[e.name], names, files = len(names), append(names, filepath.ToSlash(e.name)), append(files, e.file)
		case e.stream: // beside its own original
			files[at] = e.file
		}
	}
	send(c, part[nothing]{Warnings: warnings}, namesArray(names), namesArray(files))
	return nil
}

// identify leaves a stream that cannot be read under its own name, so that a data set never shrinks unnoticed.
func (e *entry) identify(root string) {
	path := filepath.Join(root, e.file)
	k, err := tree.Classify(path)
	if err != nil {
		if k = tree.KindOfName(path); k != tree.Other {
			e.problem = err
		}
	}
	if k != tree.Other {
		e.name, e.stream = e.file, k == tree.Stream
	}
	if !e.stream || e.problem != nil {
		return
	}
	info, err := archive.Peek(path)
	if e.problem = err; err == nil {
		e.name = archive.RestoredName(e.file, info)
	}
}
