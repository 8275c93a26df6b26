// Package hugepages allocates large buffers that are about to be filled.
// Faulting those in as small pages can cost more than filling them.
package hugepages
