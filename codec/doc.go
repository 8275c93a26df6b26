// Package codec is distributed lossless coding of stereo images.
//
// The encoder sees one view and computes only LDPC syndromes of it. The decoder
// holds the other view, the reference, and asks for syndrome bits until it has
// recovered every sample.
//
//   - [Encode] writes a complete stream: every syndrome bit, about the size of the raw samples.
//   - [Pack] runs the feedback loop locally and writes a packed stream: only the bits needed.
//   - [Decode] recovers the image from either kind.
//   - [Fit] learns a camera, and a [Decoder] reuses its memory over many frames.
//   - [Camera] and [Pull] are the two ends of a live feedback channel.
//
// Every engine gives the same bytes and the same samples. To work on a batch,
// call these functions from Engine.Parallelism() goroutines.
package codec
