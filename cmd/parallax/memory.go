package main

import (
	"os"
	"runtime/debug"
)

// collectSooner keeps garbage from doubling the memory of a search, unless the user has chosen.
// Frames and examples hold few pointers, so collecting is cheap.
func collectSooner() {
	const garbagePercent = 25
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(garbagePercent)
	}
}
