package vote

import (
	"cmp"
	"math"
	"slices"

	"aimod/daemon/engine/confidence"
)

const (
	// minEntropy keeps one nearly certain attempt from outweighing all the others.
	minEntropy = 0.05
	// Effort rises with tokens^tokenPower and calls^callPower. Where long attempts are doomed it falls instead,
	// with (tokens / typical)^overrunPower beyond the typical length. These were fitted in replay.
	tokenPower, callPower, overrunPower = 0.6, 0.4, 2.5
	// mostEffort bounds what length and calls make of a weight, and its inverse.
	mostEffort = 2.0
)

// weights returns each ballot's weight.
func (o Options) weights(ballots []Ballot, scale Scale) []float64 {
	weights := make([]float64, len(ballots))
	for i, b := range ballots {
		weights[i] = o.Weight.ofConfidence(b.Confidence, scale)
	}
	if FillUnknown(weights); o.Weight == Effort {
		weights = efforts(ballots, scale)
	}
	for i, b := range ballots {
		if b.Recovered && o.Weight != InverseEntropy && o.Weight != TieBreakA {
			weights[i] *= o.Recovered
		}
		if o.Weight == TieBreakA || o.Weight == TieBreakB || o.Weight == TieBreakC {
			weights[i] *= max(1-float64(b.Tokens)/float64(max(scale.Context, 1)), 0)
		}
	}
	for i, b := range ballots {
		if b.unfinished() {
			weights[i] *= o.Unfinished
		}
	}
	return weights
}

// ofConfidence returns the part of a weight that rests on logprobs, or NaN when there were none.
func (w Weighting) ofConfidence(c confidence.Summary, scale Scale) float64 {
	if !c.Known {
		return math.NaN()
	}
	switch w {
	case Confidence:
		return scale.Certainty(c.Entropy, c.Logprob)
	case TieBreakA:
		return math.Exp(c.LowestLogprob)
	case TieBreakB:
		return scale.Certainty(c.Entropy, c.Logprob) * math.Exp(c.LowestLogprob)
	case TieBreakC:
		return scale.Certainty(c.Entropy, c.Logprob) * math.Exp(c.LowestLogprob) * math.Exp(c.TailLogprob)
	default:
		return 1 / max(c.Entropy, minEntropy)
	}
}

// efforts returns Effort's weights. An unfinished ballot has the effort of the median finished one:
// an attempt must not gain by failing to finish.
func efforts(ballots []Ballot, scale Scale) []float64 {
	// Where lengths vary widely, they say little.
	power := tokenPower * (1 - scale.Haste) / math.Pow(cmp.Or(scale.Spread, 1), 2)
	logs := make([]float64, len(ballots))
	var finished []float64
	for i, b := range ballots {
		if b.Kind == Finished {
			logs[i] = power*math.Log(float64(max(b.Tokens, 1))) + callPower*math.Log(float64(1+b.Calls))
			finished = append(finished, logs[i])
		}
	}
	weights, middle := make([]float64, len(ballots)), median(finished)
	for i, b := range ballots {
		if weights[i] = 1; b.Kind == Finished {
			weights[i] = min(max(math.Exp(logs[i]-middle), 1/mostEffort), mostEffort)
		}
		if tokens := float64(b.Tokens); scale.Typical > 0 && tokens > scale.Typical {
			weights[i] *= 1 - scale.Haste + scale.Haste*math.Pow(scale.Typical/tokens, overrunPower)
		}
	}
	return weights
}

// Certainty returns (1 - H) C, between 0 and 1, for a stretch of tokens with the given means.
func (s Scale) Certainty(entropy, logprob float64) float64 {
	return max(1-entropy/math.Log2(float64(max(s.Logprobs, 2))), 0) * math.Exp(logprob)
}

// FillUnknown replaces each NaN by the median of the other scores, or by 1 when there are none.
// It reports whether any score was known.
func FillUnknown(scores []float64) bool {
	known := slices.DeleteFunc(slices.Clone(scores), math.IsNaN)
	middle := median(known)
	for i, score := range scores {
		if math.IsNaN(score) {
			scores[i] = middle
		}
	}
	return len(known) > 0
}

func median(values []float64) float64 {
	n := len(values)
	if n == 0 {
		return 1
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}
