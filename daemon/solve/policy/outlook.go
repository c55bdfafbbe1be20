package policy

import (
	"cmp"
	"math"
)

// These constants, and those in experience.go and haste.go, were fitted in replay. docs/adaptive.md says how.
const (
	// Waiting for a vote costs waitCost, or hasteCost times that where long attempts are doomed. Launching for one costs launchCost.
	waitCost, hasteCost, launchCost = 2, 3.5, 20
	// The width scales from 1 for attempts of loneTokens at a load of 1, or from hasteWidth where long attempts are doomed.
	loneTokens, hasteWidth = 50_000, 2.3
	// A load beyond fullLoad narrows no further: not every problem can be solved then, and a second attempt shortens the wait for a first vote.
	fullLoad = 0.85
)

// An outlook sets what a problem's next vote may gain against what its time is worth to the later problems.
type outlook struct {
	doubt float64
	// load is the time of a typical lone attempt over the time in hand for each problem, or 0 if saving time helps none.
	load float64
	// price is what the time of one of this problem's attempts is worth. It rises with the cube of the load,
	// so a run that falls behind turns thrifty at once, and one with time to spare generous.
	price float64
	// length is that of this problem's attempts, and typical that of the run's. Both are in tokens, and 0 while unknown.
	length, typical float64
	haste, spread   float64
	step            Curve
	// left is the seconds before unfinished attempts must be asked for their answers.
	left float64
}

func (o Options) look(s *State, votes standing) outlook {
	v := outlook{
		doubt: votes.doubt(), length: lengthOf(s.Attempts), typical: s.Seen.typical,
		haste: s.Seen.haste, spread: cmp.Or(s.Seen.spread, 1), step: s.Seen.speed.Curve(),
		left: (s.Left() - answerTime(s)).Seconds(),
	}
	v.length, v.typical = cmp.Or(v.length, v.typical), cmp.Or(v.typical, v.length)
	if pace := s.pace(); pace > 0 && v.typical > 0 {
		v.load = v.typical * v.step.Step(1) / pace
		v.price = o.Price * v.load * v.load * v.load * v.length / v.typical
	}
	return v
}

// worthWaiting reports whether so many running attempts should go on. A first vote is always worth it.
// The further apart attempts end, the longer the next one takes.
func (v *outlook) worthWaiting(running int) bool {
	return v.doubt == 1 || v.doubt*float64(running) > v.price*waitCost*math.Pow(v.spread, 4)*math.Pow(hasteCost, v.haste)
}

// worthLaunching reports whether so many attempts should join those that run. None starts that would not be waited for.
func (v *outlook) worthLaunching(more, running int) bool {
	return v.doubt > v.price*launchCost*float64(1+running) && v.worthWaiting(more)
}

// width returns how many attempts should run at once, up to most, or 0 if not even one would finish in time.
func (v *outlook) width(most int) int {
	lone := v.step.Step(1)
	if lone == 0 || v.length == 0 {
		return most // with nothing measured there is nothing to go by
	}
	// The further apart attempts end, the sooner a wide wave brings its first votes.
	onH100 := v.spread * v.spread * math.Pow(min(v.load, fullLoad), -2.5) * math.Sqrt(v.typical/loneTokens) * math.Pow(hasteWidth, v.haste)
	// Any other engine gets the width that slows its attempts as much.
	slowest := min(lone*usualCurve.Step(max(onH100, 1)+0.5)/usualCurve.Step(1), v.left/v.length)
	width := 0
	for width < most && v.step.Step(float64(width+1)) <= slowest {
		width++
	}
	return width
}
