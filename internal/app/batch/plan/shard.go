package plan

import (
	"errors"
	"os"
	"strconv"
	"strings"
)

// A Shard is part Index, from 0, of Count equal parts of a folder. The zero value is all of it.
type Shard struct{ Index, Count int }

// ParseShard reads "I/N", or "slurm" for this task's place in a Slurm job array.
func ParseShard(text string) (Shard, error) {
	if text == "slurm" {
		return slurmShard()
	}
	first, second, _ := strings.Cut(text, "/")
	index, err1 := strconv.Atoi(first)
	count, err2 := strconv.Atoi(second)
	if err1 != nil || err2 != nil || index < 0 || index >= count {
		return Shard{}, errors.New("use I/N with I from 0 to N-1, such as 0/4, or slurm")
	}
	return Shard{index, count}, nil
}

func slurmShard() (Shard, error) {
	var id, lowest, highest, count int
	for name, value := range map[string]*int{"ID": &id, "MIN": &lowest, "MAX": &highest, "COUNT": &count} {
		var err error
		if *value, err = strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_" + name)); err != nil {
			return Shard{}, errors.New("this is not a task of a Slurm job array; submit it with sbatch --array=0-7")
		}
	}
	// With gaps, as when some tasks are submitted again, the parts would not be the first run's.
	if count != highest-lowest+1 || id < lowest || id > highest {
		return Shard{}, errors.New("the job array has gaps; submit a whole range such as --array=0-7, since finished files are skipped anyway")
	}
	return Shard{id - lowest, count}, nil
}

// A Dealer deals work out in turn, and tells which is one shard's.
type Dealer struct {
	Shard
	frames, others int
}

// Next deals one piece of work. Frames have a round of their own, so that side files between them do not upset the balance.
func (d *Dealer) Next(frames bool) (mine bool) {
	dealt := &d.others
	if frames {
		dealt = &d.frames
	}
	*dealt++
	return d.Count == 0 || (*dealt-1)%d.Count == d.Index
}
