//go:build race

package blr

func init() { underRace = true }
