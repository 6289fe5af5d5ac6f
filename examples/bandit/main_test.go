package main

import (
	"slices"
	"testing"
)

func TestForgettingFollowsTheChangeAndSurvivesARestart(t *testing.T) {
	forgetful, stubborn := play(0.99, true), play(1, true)
	if after := rounds / report / 2; forgetful[after] > stubborn[after]/2 {
		t.Errorf("after the change, regret is %v with forgetting and %v without", forgetful[after], stubborn[after])
	}
	if !slices.Equal(forgetful, play(0.99, false)) {
		t.Error("the restart changed the play")
	}
}
