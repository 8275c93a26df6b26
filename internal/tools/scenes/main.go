// Command scenes writes generated stereo pairs to the folders left and right, for make demo.
package main

import (
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/parallax/parallax/internal/app/imagefile"
	"github.com/parallax/parallax/internal/testaid/scene"
	"github.com/parallax/parallax/raster"
)

func main() {
	folder := flag.String("o", "scenes", "the folder to write to")
	count := flag.Int("n", 16, "the number of pairs")
	o := scene.Options{Noise: 1}
	flag.IntVar(&o.Width, "width", 640, "in pixels")
	flag.IntVar(&o.Height, "height", 480, "in pixels")
	flag.IntVar(&o.Channels, "channels", 1, "1 for gray, 3 for colour")
	flag.Parse()
	for i := range *count {
		o.Seed = uint64(i)
		pair := scene.Generate(o)
		for side, view := range map[string]*raster.Image{"left": pair.Left, "right": pair.Right} {
			if err := imagefile.Write(filepath.Join(*folder, side, fmt.Sprintf("%05d.png", i)), view, true); err != nil {
				log.Fatal(err)
			}
		}
	}
}
