//go:build !linux

package linalg

func prefault([]float64) {}
