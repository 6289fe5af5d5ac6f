// Bandit chooses among three offers by Thompson sampling. Halfway through, the rewards change, and
// only a learner that forgets follows them. Later it restarts from saved state.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr"
)

const rounds, report = 6000, 1000

func main() {
	forgetful, stubborn := play(0.99, true), play(1, true)
	fmt.Println("reward lost in each round, against always knowing the best offer")
	fmt.Println("      rounds  forgetting  remembering")
	for k := range forgetful {
		fmt.Printf("%4d to %4d  %10.3f  %11.3f\n", k*report+1, (k+1)*report, forgetful[k], stubborn[k])
	}
	fmt.Printf("the rewards changed after round %d\n", rounds/2)
	fmt.Println("the restart changed nothing:", floats.Equal(forgetful, play(0.99, false)))
}

// play returns the mean regret in each stretch of rounds.
func play(keep float64, restart bool) []float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	truth := [][]float64{{1, 0.5, 0}, {0.5, -0.5, 0.5}, {0, 0, -0.5}}
	offers := make([]*blr.Stream, len(truth))
	for k := range offers {
		offers[k] = must(blr.NewStream(blr.Model{PriorCov: blr.Isotropic(1), NoiseVar: 0.25}, 3))
	}
	regret, draw := make([]float64, rounds/report), make([]float64, 3)
	hoped, expected := make([]float64, len(offers)), make([]float64, len(offers))
	for round := range rounds {
		if round == rounds/2 {
			truth[0], truth[2] = truth[2], truth[0]
		}
		customer := []float64{1, rng.NormFloat64(), rng.NormFloat64()}
		for k := range offers {
			if restart && round == 3*rounds/4 {
				saved := must(offers[k].MarshalBinary())
				offers[k] = new(blr.Stream)
				must(0, offers[k].UnmarshalBinary(saved))
			}
			// An offer that is never made drifts back to its prior, and so gets tried again.
			must(0, offers[k].Forget(keep))
			hoped[k], expected[k] = floats.Dot(must(offers[k].Rand(draw, rng)), customer), floats.Dot(truth[k], customer)
		}
		choice := floats.MaxIdx(hoped)
		must(0, offers[choice].Add(customer, expected[choice]+0.5*rng.NormFloat64(), 1))
		regret[round/report] += (floats.Max(expected) - expected[choice]) / report
	}
	return regret
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
