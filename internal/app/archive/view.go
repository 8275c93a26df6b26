package archive

import (
	"context"
	"io"
	"os"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/app/tree"
	"github.com/parallax/parallax/raster"
)

// View is Load for matching. It also takes JPEG, pipes and standard input, and its error names the file.
func (l *Library) View(ctx context.Context, path string, stdin io.Reader) (*raster.Image, error) {
	m, err := l.view(ctx, path, stdin)
	if err != nil {
		return nil, tree.Named(path, err)
	}
	return m, nil
}

func (l *Library) view(ctx context.Context, path string, stdin io.Reader) (_ *raster.Image, err error) {
	var data []byte
	switch k, unreadable := tree.Classify(path); {
	case path == tree.Standard:
		data, err = io.ReadAll(stdin)
	case unreadable != nil || k == tree.Foreign:
		data, err = os.ReadFile(path)
	default:
		return imageOf(l.Load(ctx, path))
	}
	if err != nil {
		return nil, err
	}
	if tree.KindOfContent(data) != tree.Stream {
		return imagefile.DecodeView(data)
	}
	f, err := Parse(path, data, tree.Stream, l.admit)
	if err != nil {
		return nil, err
	}
	return imageOf(l.Decode(ctx, f, Use{}))
}

func imageOf(f *Frame, err error) (*raster.Image, error) {
	if err != nil {
		return nil, err
	}
	return f.Image, nil
}
