package tune

import "math"

// MostPhi is the largest correlation that tuning gives. Beyond it the noise is a random walk.
const MostPhi = 0.999999

// Phi returns the φ in [−MostPhi, MostPhi] at which the objective is greatest. It searches in
// z = atanh φ: first a grid, since a trend may be either in the features or in the noise, and then
// by parabolas through the best three points, with golden sections where those fail.
func Phi(objective func(phi float64) float64) float64 {
	const (
		golden    = 0.381966
		tolerance = 1e-6 // in z, whose standard error is 1/√N
		mostSteps = 60
	)
	type point struct{ z, value float64 }
	at := func(z float64) point { return point{z, objective(math.Tanh(z))} }
	end := math.Atanh(MostPhi)
	grid := []float64{-end, -2, -0.7, 0, 0.7, 1.5, 2.5, 4, end}
	points, top := make([]point, len(grid)), 3
	for k, z := range grid {
		points[k] = at(z)
	}
	for k := range points {
		if points[k].value > points[top].value {
			top = k
		}
	}
	low, best, high := points[max(0, top-1)], points[top], points[min(len(grid)-1, top+1)]
	second, third, lastStep := low, high, math.Inf(1)
	for i := 0; i < mostSteps && high.z-low.z > tolerance && !math.IsInf(best.value, 0); i++ {
		r, q := (best.z-second.z)*(best.value-third.value), (best.z-third.z)*(best.value-second.value)
		step := -((best.z-second.z)*r - (best.z-third.z)*q) / (2 * (r - q))
		if math.Abs(step) < tolerance && lastStep < math.Sqrt(tolerance) {
			break
		}
		if z := best.z + step; !(z > low.z && z < high.z && math.Abs(step) < lastStep && step != 0) {
			if step = golden * (high.z - best.z); best.z-low.z > high.z-best.z {
				step = golden * (low.z - best.z)
			}
		}
		next := at(best.z + step)
		if lastStep = math.Abs(step); next.value > best.value {
			best, next = next, best
		}
		if next.z < best.z {
			low = next
		} else {
			high = next
		}
		if next.value >= second.value || second == best {
			second, third = next, second
		} else if next.value >= third.value || third == best || third == second {
			third = next
		}
	}
	return max(-MostPhi, min(MostPhi, math.Tanh(best.z)))
}
