package main

import (
	"math"
	"testing"
)

func TestThePosteriorClosesInOnTheTruth(t *testing.T) {
	spread, _, _ := simulate()
	for j, truth := range []float64{intercept, slope} {
		last := math.Inf(1)
		for _, n := range sizes {
			d := spread.first(n).fit(line).Coef(j)
			if d.Scale >= last || math.Abs(d.Mean-truth) > 3*d.Scale {
				t.Errorf("at N = %d, coefficient %d is %v, and the truth is %v", n, j, d, truth)
			}
			last = d.Scale
		}
		if last > 0.03 {
			t.Errorf("coefficient %d still has sd %v", j, last)
		}
	}
}

func TestOneInputLeavesOneDirectionOpen(t *testing.T) {
	_, onlyOne, _ := simulate()
	d := must(onlyOne.fit(line).Directions())
	sum, difference := d[0], d[1]
	if want := 1 / (1 + 2*200/(noise*noise)); math.Abs(sum.Vector[0]-sum.Vector[1]) > 1e-9 || math.Abs(sum.Remaining/want-1) > 1e-9 {
		t.Errorf("the learned direction is %v, want the sum with %v left", sum, want)
	}
	if math.Abs(difference.Vector[0]+difference.Vector[1]) > 1e-9 || difference.Remaining < 1-1e-9 {
		t.Errorf("the open direction is %v", difference)
	}
}

func TestALineThroughAParabolaIsSureAndWrong(t *testing.T) {
	_, _, parabola := simulate()
	if top := must(parabola.fit(line).Predict([]float64{1, 0})).Latent; math.Abs(top.Mean-0.5) < 10*top.Scale {
		t.Errorf("at x = 0 the line says %v, and the truth is 0.5", top)
	}
	if bad, good := parabola.validate(line).Misfit, parabola.validate(quadratic).Misfit; bad > 1e-6 || good < 0.01 {
		t.Errorf("Misfit is %v for the line and %v for the quadratic", bad, good)
	}
	if gain := parabola.fit(quadratic).LogEvidence() - parabola.fit(line).LogEvidence(); gain < 20 {
		t.Errorf("the quadratic gains only %v in log evidence", gain)
	}
}
