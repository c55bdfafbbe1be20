package policy

import (
	"cmp"
	"math"
)

const (
	// speedMemory is how much of its weight a measurement of speed keeps with each problem, so that a change is followed.
	speedMemory = 0.9
	// Log lengths usually have a deviation of usualVariety between problems, and a logistic scale of usualSpread within one.
	// That counts for as much as priorWeight measurements.
	usualVariety, usualSpread, priorWeight = 0.56, 0.16, 10
	// A problem counts as at most trivial below the mean in log length, since a few very easy ones say little about the rest.
	trivial = 1.6
	// The rule was fitted for spreads in this range. A few odd lengths must not carry it further.
	leastSpread, mostSpread = 0.8, 3
)

// Experience is what a run has measured of its engine and its problems.
// The zero value is ready. It is not safe for concurrent use.
type Experience struct {
	speed Speed
	// The KV cache holds kvTokens, which the problems in flight share.
	kvTokens, inFlight int

	// typical is the geometric mean of the problems' lengths in tokens, or 0 before the first.
	typical float64
	// spread is how far apart one problem's attempts end, beside 1 for the usual, or 0 before the first.
	spread float64
	// haste is the chance that long attempts are doomed in this contest.
	haste float64

	// The sums over the problems so far, from which the last two follow.
	problems, squares, gaps, laterVotes, evidence float64
}

// learn adds a problem's attempts.
func (e *Experience) learn(attempts []Attempt) {
	e.speed.fade(speedMemory)
	length := lengthOf(attempts)
	if length == 0 {
		return
	}
	typical := cmp.Or(e.typical, length)
	offset := math.Log(length / typical)
	e.squares += math.Pow(max(offset, -trivial), 2) * e.problems / (e.problems + 1)
	e.problems++
	e.typical = typical * math.Exp(offset/e.problems)
	gaps, laterVotes := gapsOf(attempts)
	e.gaps, e.laterVotes, e.evidence = e.gaps+gaps, e.laterVotes+laterVotes, e.evidence+evidenceOf(attempts, length, typical)

	// A run that stops at first votes sees no gaps, so it expects the spread to follow the variety.
	variety := (e.squares/(usualVariety*usualVariety) + priorWeight) / (e.problems - 1 + priorWeight)
	e.spread = min(max((e.gaps/usualSpread+priorWeight*variety)/(e.laterVotes+priorWeight), leastSpread), mostSpread)
	e.haste = hasteOf(e.evidence, e.spread)
}

// cache returns the tokens of context that one problem's attempts may hold, or 0 if that is unknown.
func (e *Experience) cache() float64 {
	return fullCache * float64(e.kvTokens) / float64(max(e.inFlight, 1))
}

// lengthOf estimates the tokens that an attempt takes to answer this problem, or returns 0 if none has generated any.
// It is the scale of a Weibull distribution of shape 6, to which attempts without a vote add what they got through.
func lengthOf(attempts []Attempt) float64 {
	var sum, ended float64
	for i := range attempts {
		square := float64(attempts[i].Tokens) * float64(attempts[i].Tokens)
		sum += square * square * square
		if attempts[i].finished() && square > 0 {
			ended++
		}
	}
	return math.Sqrt(math.Cbrt(sum / max(ended, 0.1)))
}

// gapsOf sums how far the attempts went beyond each finished one, in log length, and counts the votes after the first.
// Their ratio estimates the scale of a logistic distribution, at whichever vote the problem stopped.
func gapsOf(attempts []Attempt) (gaps, laterVotes float64) {
	logs := make([]float64, 0, 64)
	for i := range attempts {
		logs = append(logs, attempts[i].logLength())
	}
	var votes, most float64
	for i, own := range logs {
		if !attempts[i].finished() {
			continue
		}
		asLong := 0.0
		for _, other := range logs {
			if other >= own {
				gaps, asLong = gaps+other-own, asLong+1
			}
		}
		votes, most = votes+1, max(most, asLong)
	}
	return gaps / max(most, 1), max(votes-1, 0)
}

func (a *Attempt) logLength() float64 { return math.Log(float64(max(a.Tokens, 1))) }
