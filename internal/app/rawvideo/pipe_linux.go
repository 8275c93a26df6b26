package rawvideo

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeBytes is the most that Linux grants a user by default.
const pipeBytes = 1 << 20

// Tuned returns a file that reads the same as f. If that is a pipe, a frame then takes one wake-up and not
// one for each 64 KiB, and no thread sits in a read, which the runtime would keep checking on.
func Tuned(f *os.File) (tuned *os.File, release func()) {
	raw, err := f.SyscallConn()
	if err != nil {
		return f, func() {}
	}
	tuned, release = f, func() {}
	_ = raw.Control(func(fd uintptr) { // a closed file fails when it is read
		if _, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); err != nil {
			return
		}
		_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) // a smaller one works too
		if copied, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0); err == nil {
			_ = unix.SetNonblock(copied, true) // NewFile polls it only if this worked
			tuned = os.NewFile(uintptr(copied), f.Name())
			release = func() { _ = tuned.Close() }
		}
	})
	return tuned, release
}
