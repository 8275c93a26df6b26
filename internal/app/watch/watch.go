// Package watch tells when files appear, change and are finished.
package watch

import (
	"io/fs"
	"os"
	"time"
)

// A Stamp changes whenever a file does. On Linux it does so even if the size and the time are put back.
type Stamp struct {
	size, modified int64
	identity       identity
}

// StampOf returns a file's stamp.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{info.Size(), info.ModTime().UnixNano(), identityOf(info)}
}

// settleTime is how long a file must stay unchanged to count as finished, where nothing better is known.
const settleTime = 500 * time.Millisecond

// Settled reports whether the file has been left alone for half a second.
func (s Stamp) Settled() bool { return time.Since(time.Unix(0, s.modified)).Abs() >= settleTime }

// Finished reports whether a file that is open for reading has no writer. Where the system
// will not say, it is finished if it has settled, or if it is known to have been closed or renamed.
func Finished(f *os.File, stamp Stamp, released bool) bool {
	if writing, known := hasWriter(f); known && stamp.size > 0 { // a new file is listed before it counts as open
		return !writing
	}
	return released && stamp.size > 0 || stamp.Settled()
}

// An Event names a file that may have changed, from the root and with slashes. With no Name, any may have.
type Event struct {
	Name string
	// Released says that the file was closed after writing, or renamed into place.
	Released bool
}
