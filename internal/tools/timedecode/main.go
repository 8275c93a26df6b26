// Command timedecode is the Go API's side of python/benchmark.py. For each line of its input, a
// stream's path and perhaps a tab and its reference's, it prints the seconds that reading them took.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/parallax/parallax/codec"
	"github.com/parallax/parallax/raster"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		start := time.Now()
		var image *raster.Image
		for _, path := range slices.Backward(strings.Split(lines.Text(), "\t")) {
			image = read(path, image)
		}
		fmt.Println(time.Since(start).Seconds())
	}
}

func read(path string, reference *raster.Image) *raster.Image {
	f, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	result, err := codec.Decode(context.Background(), f, reference, codec.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return result.Image
}
