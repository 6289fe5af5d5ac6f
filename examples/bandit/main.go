// Bandit chooses among offers by Thompson sampling, starting from no data and no prior knowledge.
// A third offer appears, and later the rewards change, which only a learner that forgets follows.
// Near the end it restarts from saved state.
package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/blr/blr"
)

const (
	rounds, report                = 6000, 1000
	newOffer, newRewards, restart = 1000, 3000, 4500
	perOffer                      = 3 // features: a one, and two facts about the customer
)

func main() {
	forgetful, stubborn := play(0.995, true), play(1, true)
	fmt.Println("reward lost in each round, against always knowing the best offer")
	fmt.Println("      rounds  forgetting  remembering")
	for k := range forgetful {
		fmt.Printf("%4d to %4d  %10.3f  %11.3f\n", k*report+1, (k+1)*report, forgetful[k], stubborn[k])
	}
	fmt.Printf("an offer was added after round %d, and the rewards changed after round %d\n", newOffer, newRewards)
	fmt.Println("the restart changed nothing:", floats.Equal(forgetful, play(0.995, false)))
}

// play returns the mean regret in each stretch of rounds.
func play(keep float64, restarts bool) []float64 {
	rng, regret := rand.New(rand.NewPCG(1, 2)), make([]float64, rounds/report)
	truth := [][]float64{{0.5, -0.5, 0.5}, {0, 0, -0.5}}
	stream := must(blr.NewStream(blr.Default(), perOffer*len(truth)))
	for round := range rounds {
		switch {
		case round == newOffer:
			truth = append(truth, []float64{1, 0.5, 0})
			must(0, stream.Grow(perOffer))
		case round == newRewards:
			truth[1], truth[2] = truth[2], truth[1]
		case round == restart && restarts:
			saved := must(stream.MarshalBinary())
			stream = new(blr.Stream)
			must(0, stream.UnmarshalBinary(saved))
		}
		// An offer that is never made drifts back to its prior, and so gets tried again.
		must(0, stream.Forget(keep))
		customer := []float64{1, rng.NormFloat64(), rng.NormFloat64()}
		choice := choose(stream, customer, len(truth), rng)

		row, expected := make([]float64, perOffer*len(truth)), make([]float64, len(truth))
		copy(row[perOffer*choice:], customer)
		for k := range truth {
			expected[k] = floats.Dot(truth[k], customer)
		}
		must(0, stream.Add(row, expected[choice]+0.5*rng.NormFloat64(), 1))
		regret[round/report] += (floats.Max(expected) - expected[choice]) / report
	}
	return regret
}

// choose returns the offer that is best under one draw from the posterior.
func choose(stream *blr.Stream, customer []float64, offers int, rng *rand.Rand) int {
	draw, err := stream.Rand(nil, rng)
	if errors.Is(err, blr.ErrImproper) {
		return rng.IntN(offers) // the first two rounds, before there is a noise level
	}
	must(0, err)
	hoped := make([]float64, offers)
	for k := range hoped {
		hoped[k] = floats.Dot(draw[perOffer*k:][:perOffer], customer)
	}
	return floats.MaxIdx(hoped)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
