//go:build !linux

package schedule

func (l *Limit) lowerToUlimit() {}
