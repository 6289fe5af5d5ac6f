package blrplot

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

func unixTime(seconds float64) time.Time {
	whole, part := math.Modf(seconds)
	return time.Unix(int64(whole), int64(part*1e9)).UTC()
}

// timeTicks marks round dates or times of day, in UTC, on an axis of Unix seconds.
type timeTicks struct{}

const (
	day   = 24 * 60 * 60
	year  = 365.2425 * day
	month = year / 12
)

func (timeTicks) Ticks(lo, hi float64) (ticks []plot.Tick) {
	add := func(t time.Time, layout string) {
		if seconds := float64(t.Unix()); lo <= seconds && seconds <= hi {
			ticks = append(ticks, plot.Tick{Value: seconds, Label: t.Format(layout)})
		}
	}
	least := (hi - lo) / mostSteps
	for _, step := range []float64{1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, day, 2 * day, 7 * day, 14 * day} {
		if step < least {
			continue
		}
		layout := "Jan 2"
		if step < day {
			layout = time.TimeOnly
		}
		for k := math.Floor(lo / step); k <= hi/step; k++ {
			add(unixTime(k*step), layout)
		}
		return ticks
	}
	months, layout := int(math.Ceil(least/month)), "Jan 2006"
	if months > 6 {
		digit, exponent := roundUp(max(1, least/year))
		months, layout = 12*int(digit)*int(math.Pow10(exponent)), "2006"
	}
	for k := 12 * unixTime(lo).Year() / months; k*months < 12*(unixTime(hi).Year()+1); k++ {
		add(time.Date(0, time.Month(1+k*months), 1, 0, 0, 0, 0, time.UTC), layout)
	}
	return ticks
}
