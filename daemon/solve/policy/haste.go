package policy

import "math"

// Each of these moves the log-odds that long attempts are doomed.
const (
	// They start from firstOdds, and move by spreadOdds with the logarithm of a spread above the usual.
	firstOdds, spreadOdds = 0.3, -10
	// agreementOdds applies to how much longer a problem's agreeing attempts were than its others.
	agreementOdds = -4.2
	// overrunOdds applies to how far each vote came beyond the run's typical length.
	overrunOdds = -0.4
	// scatterOdds applies to each answer beyond a problem's second.
	scatterOdds = 0.74
	// loneOdds applies to how far a vote that nobody shares came after hasty, which is in log length from its problem's.
	loneOdds, hasty = 1.33, -0.48
)

// hasteOf returns the chance that long attempts are doomed, so that the first to finish are the ones to trust.
func hasteOf(evidence, spread float64) float64 {
	return 1 / (1 + math.Exp(-firstOdds-spreadOdds*max(math.Log(spread), 0)-evidence))
}

// evidenceOf returns what a problem's votes add to the log-odds of that. Its length and the typical one are in tokens.
func evidenceOf(attempts []Attempt, length, typical float64) float64 {
	votes := countVotes(attempts)
	if votes.answered < 2 {
		return 0
	}
	evidence := scatterOdds * float64(max(votes.distinct-2, 0))
	var lengths, allies, both float64
	for i := range attempts {
		a := &attempts[i]
		if !a.finished() {
			continue
		}
		own, same := a.logLength(), 0.0
		for j := range attempts {
			if attempts[j].finished() && attempts[j].Ballot.Answer == a.Ballot.Answer {
				same++
			}
		}
		lengths, allies, both = lengths+own, allies+same, both+own*same
		evidence += overrunOdds * max(own-math.Log(typical), 0)
		if same == 1 {
			evidence += loneOdds * (own - math.Log(length) - hasty)
		}
	}
	n := float64(votes.answered)
	return evidence + agreementOdds*(both-lengths*allies/n)/(n-1)
}
