package codec

import (
	"context"

	"github.com/parallax/parallax/internal/stream"
)

// choose decides what a packed stream will use. The task has every source that
// was given, and Options.Model's weights. It keeps them all.
//
// Whatever it returns is recorded, so it may change between releases.
// l.tiles.Visit shows a task's jobs, whose Known is set if the camera is here.
func (l *loop) choose(ctx context.Context, offered stream.Task) (stream.Task, error) {
	return offered, ctx.Err()
}
