// Package kernel declares the jobs that engines run: their arguments, memory
// layouts and fixed-point constants. The plain Go code in package cpu defines
// what each one computes.
package kernel
