package vote

import (
	"errors"
	"fmt"
)

// A Rule says what decides a vote.
type Rule string

// The rules.
const (
	// ByWeight picks the answer with the largest sum of weights.
	ByWeight Rule = "weight"
	// ByMajority picks the most frequent answer, and leaves only ties to the weights.
	ByMajority Rule = "majority"
)

// A Weighting turns a ballot's confidence into its weight.
type Weighting string

// The weightings. H is the mean entropy as a fraction of its largest value, C the geometric mean
// of the sampled tokens' probabilities, p the penalty for a recovered answer, and L the unused fraction of the context.
const (
	InverseEntropy Weighting = "entropy"    // 1 / mean entropy in bits
	Confidence     Weighting = "confidence" // p (1 - H) C
	TieBreakA      Weighting = "a"          // L times the lowest C of any window
	TieBreakB      Weighting = "b"          // Confidence times TieBreakA
	TieBreakC      Weighting = "c"          // TieBreakB times the C of the tail
	// Effort is between 1/2 and 2, and favours the attempts that worked longer and called Python more.
	// It discounts those beyond the typical length where the run has found that long attempts are doomed.
	Effort Weighting = "effort"
)

// Options say how ballots are counted.
type Options struct {
	Rule        Rule      `toml:"rule" doc:"What wins: the largest sum of weights (weight), or the most votes, with ties left to the weights (majority)."`
	Weight      Weighting `toml:"weight" doc:"A ballot's weight: entropy (its inverse), confidence, the later tie-breaks a, b and c, or effort (1/2 to 2, by length and Python calls, and less for long attempts if the run finds them doomed)."`
	Recovered   float64   `toml:"recovered" doc:"The factor on the weight of an answer that had to be asked for again, unless the weight is entropy or a."`
	Unfinished  float64   `toml:"unfinished" doc:"What a forced or provisional vote counts for, beside 1 for a finished one."`
	ToolOutputs bool      `toml:"tool_outputs" doc:"When no attempt answered, vote on the last integer that each one's Python printed."`
}

// Defaults returns the entropy method's vote.
func Defaults() Options {
	return Options{Rule: ByWeight, Weight: InverseEntropy, Recovered: 0.75, Unfinished: 0.2}
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	if o.Rule != ByWeight && o.Rule != ByMajority {
		return fmt.Errorf("vote.rule is %q; use weight or majority", o.Rule)
	}
	switch o.Weight {
	case InverseEntropy, Confidence, TieBreakA, TieBreakB, TieBreakC, Effort:
	default:
		return fmt.Errorf("vote.weight is %q; use entropy, confidence, a, b, c or effort", o.Weight)
	}
	if !(o.Recovered > 0 && o.Recovered <= 1) {
		return errors.New("vote.recovered must be above 0 and at most 1")
	}
	if !(o.Unfinished > 0 && o.Unfinished <= 1) {
		return errors.New("vote.unfinished must be above 0 and at most 1")
	}
	return nil
}
