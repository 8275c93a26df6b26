//go:build !linux

package link

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/parallax/parallax/internal/app/atomicfile"
)

const ownerIsByConnection = false

// ownerToken is a secret in the user's own folder. It stands in for a token on loopback, since the system does not say whose a connection is.
var ownerToken = sync.OnceValues(func() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "parallax-link")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "token")
	if err := atomicfile.WriteBytes(path, false, []byte(rand.Text())); err != nil && !errors.Is(err, atomicfile.ErrExists) {
		return "", err
	}
	token, err := os.ReadFile(path)
	return string(token), err
})

func fromOwner(r *http.Request) bool {
	token, err := ownerToken()
	return err == nil && token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 1
}
