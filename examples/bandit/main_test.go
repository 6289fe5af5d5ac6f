package main

import (
	"slices"
	"testing"
)

func TestItLearnsTheNewOfferFollowsTheChangeAndSurvivesARestart(t *testing.T) {
	forgetful, stubborn := play(0.995, true), play(1, true)
	if regret := forgetful[newOffer/report]; regret > 0.1 {
		t.Errorf("once the offer is added, regret is %v", regret)
	}
	if after := newRewards / report; forgetful[after] > stubborn[after]/2 {
		t.Errorf("after the change, regret is %v with forgetting and %v without", forgetful[after], stubborn[after])
	}
	if !slices.Equal(forgetful, play(0.995, false)) {
		t.Error("the restart changed the play")
	}
}
