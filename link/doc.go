// Package link is the feedback channel over HTTP.
//
// A Server is the camera: it answers requests for the syndromes of the images in a
// folder, or of those pushed to it, and never sees a reference. A Client is the base
// station. Each Frame that it opens is decoded on a goroutine of its own. A prompt one
// makes its few requests at once, and the needs of all others share one HTTP request.
// docs/link.md specifies the protocol.
package link
