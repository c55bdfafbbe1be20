package policy

import (
	"errors"
	"fmt"
)

// maxAttempts bounds the streams and Python sessions that one problem uses.
const maxAttempts = 1024

// A StopRule says when a vote is decided before all attempts have ended.
type StopRule string

// The stop rules.
const (
	Quorum StopRule = "quorum" // enough equal answers
	Tiers  StopRule = "tiers"  // a lead that may shrink as the budget runs out
	Never  StopRule = "off"    // every attempt runs to its end
	// Adaptive also chooses how many attempts run, and asks unfinished ones for their answers.
	Adaptive StopRule = "adaptive"
)

// Options pick and tune a policy.
type Options struct {
	Attempts   int      `toml:"attempts" doc:"The most attempts at once; unless stop is adaptive, also in all."`
	Stop       StopRule `toml:"stop" doc:"When a problem stops: quorum, tiers, off (when all attempts have ended), or adaptive (when more votes are not worth their time)."`
	Quorum     int      `toml:"quorum" doc:"Under quorum, how many equal answers stop a problem; under adaptive, how many do if no answer differs."`
	Prune      bool     `toml:"prune" doc:"Drop the least confident attempts when the rest need the speed; under adaptive, also those that repeat themselves."`
	PruneAfter float64  `toml:"prune_after" doc:"Unless stop is adaptive, the fraction of a problem's budget after which pruning begins."`
	PruneTo    float64  `toml:"prune_to" doc:"Unless stop is adaptive, pruning goes on while more than this fraction of the attempts still run."`
	Price      float64  `toml:"price" doc:"Under adaptive, what the later problems' time is worth in points; a higher price settles for fewer votes."`
	Safe       float64  `toml:"safe" doc:"Under adaptive, the doubt under which a vote is decided however much time is left."`
	Total      int      `toml:"total" doc:"Under adaptive, the most attempts in all for one problem."`
}

// Defaults returns the entropy method's policy.
func Defaults() Options {
	return Options{Attempts: 8, Stop: Quorum, Quorum: 4, PruneAfter: 0.6, PruneTo: 0.75, Price: 0.2, Safe: 0.001, Total: 128}
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Attempts < 1 || o.Attempts > maxAttempts:
		return fmt.Errorf("policy.attempts must be between 1 and %d", maxAttempts)
	case o.Stop != Quorum && o.Stop != Tiers && o.Stop != Never && o.Stop != Adaptive:
		return fmt.Errorf("policy.stop is %q; use quorum, tiers, off or adaptive", o.Stop)
	case o.Quorum < 1:
		return errors.New("policy.quorum must be at least 1")
	case !(o.PruneAfter >= 0 && o.PruneAfter <= 1):
		return errors.New("policy.prune_after must be between 0 and 1")
	case !(o.PruneTo > 0 && o.PruneTo <= 1):
		return errors.New("policy.prune_to must be above 0 and at most 1")
	case !(o.Price >= 0 && o.Price <= 100):
		return errors.New("policy.price must be between 0 and 100")
	case !(o.Safe > 0 && o.Safe < 0.5):
		return errors.New("policy.safe must be above 0 and under 0.5")
	case o.Total < 1 || o.Total > maxAttempts:
		return fmt.Errorf("policy.total must be between 1 and %d", maxAttempts)
	}
	return nil
}

// Timed reports whether the policy can act between the ends of attempts, before the deadline.
func (o Options) Timed() bool { return o.Stop == Adaptive || o.Stop == Tiers || o.Prune }
