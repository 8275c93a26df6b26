package main

import (
	"context"
	"log"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/parallax/parallax/internal/core/learn"
	"github.com/parallax/parallax/internal/core/model"
	"github.com/parallax/parallax/internal/core/progressive/search"
)

// A plan is the size of the training.
type plan struct {
	// examples is the number that a network without guides learns from. The others get half, from the lessons in colour.
	examples int
	rate     float64
	seed     uint64
}

// A trainer trains the networks of one set of sources.
type trainer struct {
	plan
	model    *model.Model
	sources  model.Sources
	lessons  []lesson
	learners [model.RoleCount]*learn.Learner
}

func inParallel(n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

const (
	// Collecting costs as much as learning, so it takes many points of a lesson, and each example serves twice.
	spacing, servings = 3, 2
	// A round holds the examples of this many lessons. The first are shorter, as their errors are not yet typical.
	firstRound, longestRound = 12, 96
)

// train draws new examples in rounds, since the errors that a network sees are its own.
func (t *trainer) train() error {
	points := 0
	for _, l := range t.lessons {
		points += l.Width * l.Height / len(model.PassLattices)
	}
	total := t.examples * spacing / servings / (points / len(t.lessons))
	sample := &search.Sample{Sources: t.sources, Spacing: spacing}
	study := search.Study{Model: t.model, Samples: []*search.Sample{sample}}
	for done, size := 0, firstRound; done < total; done, size = done+size, min(2*size, longestRound) {
		if total-done < size*3/2 {
			size = total - done
		}
		for i := range size {
			if _, err := study.Tile(context.Background(), search.Only(t.lessons[(done+i)%len(t.lessons)], t.sources)); err != nil {
				return err
			}
		}
		var bits [model.RoleCount]float64
		_ = inParallel(model.RoleCount, func(index int) error {
			if examples := sample.Examples[index]; len(examples) > 0 {
				bits[index], sample.Examples[index] = t.learn(model.RoleAt(index), examples, float64(done)/float64(total), float64(size)/float64(total)), examples[:0]
			}
			return nil
		})
		first := model.Role{Sources: t.sources}.Index()
		log.Printf("sources %d, %d of %d lessons, bits by role: %.3f", t.sources, done+size, total, bits[first:][:model.RoleCount>>model.SourceCount])
	}
	return nil
}

// learn does a part of a role's training, and returns the mean bits of its examples.
func (t *trainer) learn(role model.Role, examples []int16, done, part float64) (bits float64) {
	n := *t.model.Network(role)
	if t.learners[role.Index()] == nil {
		t.learners[role.Index()] = learn.New(&n.Network, n.Variants[0])
	}
	l, descent := t.learners[role.Index()], learn.Descent{Batch: 4096, Momentum: 0.9, Refresh: 50}
	deck, steps := l.NewDeck(examples, rand.New(rand.NewPCG(t.seed, uint64(1e6*done))).Uint64()), servings*l.Count(examples)/descent.Batch+1
	for step := range steps {
		left := 1 - done - part*float64(step)/float64(steps)
		descent.Rate = t.rate * left
		bits += l.Step(deck, descent) / float64(steps)
	}
	n.Variants = [][]int16{l.Weights()}
	t.model.SetNetwork(role, &n)
	return bits
}

// measure returns the bits a pixel that a model gives the passes of a lesson.
func measure(m *model.Model, l lesson, sources model.Sources) (bits float64, err error) {
	sample := &search.Sample{Sources: sources, Spacing: l.Width*l.Height/100_000 | 1}
	study := search.Study{Model: m, Samples: []*search.Sample{sample}}
	_, err = study.Tile(context.Background(), search.Only(l, sources))
	return sample.Bits(m, nil) / float64(l.Width*l.Height), err
}

// withVariant returns the model with one variant of each network, or else the one that it starts from, as the only one.
func withVariant(m *model.Model, variant int) *model.Model {
	only := &model.Model{Tracking: m.Tracking}
	for i := range model.RoleCount {
		n := *m.Network(model.RoleAt(i))
		number := variant
		for number >= len(n.Variants) {
			number = variants[number].from
		}
		n.Variants = n.Variants[number:][:1]
		only.SetNetwork(model.RoleAt(i), &n)
	}
	return only
}

// keep makes the networks that were trained a variant of those of m, or their last if they have fewer.
func (t *trainer) keep(m *model.Model, variant int) {
	for i, l := range t.learners {
		if n := *m.Network(model.RoleAt(i)); l != nil {
			n.Variants = slices.Replace(slices.Clone(n.Variants), min(variant, len(n.Variants)), min(variant+1, len(n.Variants)), l.Weights())
			m.SetNetwork(model.RoleAt(i), &n)
		}
	}
}
