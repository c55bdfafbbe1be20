// Package policy decides which attempts of a problem to launch, prune and force, and when to stop.
// A decision is a pure function of a State, and a Driver carries it out for the daemon and for replay alike.
package policy

import (
	"time"

	"aimod/daemon/engine/confidence"
	"aimod/daemon/solve/vote"
)

// Reasons to stop a problem.
const (
	StopConsensus = "consensus" // the vote is decided
	StopExhausted = "exhausted" // no attempt is running and no more will be launched
	StopDeadline  = "deadline"  // the problem's time is used up
	StopBudget    = "budget"    // the vote is open, but the time is worth more to later problems
)

// An Attempt is what a policy knows of one try at a problem.
type Attempt struct {
	Running bool
	// Asked says that the attempt was told to answer now.
	Asked bool
	// Tokens counts what it generated; ContextUsed adds the prompt and tool output.
	Tokens, ContextUsed int
	// Started is the problem's elapsed time at its launch, and AskedAt when it was asked.
	Started, AskedAt time.Duration
	Confidence       confidence.Summary
	// Looping says that it repeats itself; Recovered that it needed the follow-up question.
	Looping, Recovered bool
	// Ballot is its answer, if any. While it runs, the ballot is provisional.
	Ballot *vote.Ballot
}

// Time is where a problem stands on the clock.
type Time struct {
	// Budget is the hard cap on Elapsed. RunLeft is the time from now until the run's last answer is due.
	Elapsed, Budget, RunLeft time.Duration
	ProblemsAfter            int
	// Fixed says that the request set the budget, so that time saved helps no other problem.
	Fixed bool
}

// A State is all that a decision rests on.
type State struct {
	Time
	Scale vote.Scale
	// Attempts lists every attempt launched so far, in order of launch.
	Attempts []Attempt
	// Seen is what the run has measured so far. It must not be nil.
	Seen *Experience
}

// A Decision is what to do now. The zero value means: carry on.
type Decision struct {
	// Launch is how many new attempts to start.
	Launch int
	// Prune and Force index State.Attempts: those to cancel, and those to ask for their answer at once.
	Prune, Force []int
	// Stop, unless empty, ends the problem and says why.
	Stop string
}

// A Policy is one rule for running a problem's attempts.
type Policy interface {
	// Decide is called when a problem begins, whenever an attempt ends, and on a short tick. It must not change the state.
	Decide(s *State) Decision
}

// Policy returns the rule that the options pick.
func (o Options) Policy() Policy {
	switch o.Stop {
	case Adaptive:
		return adaptive{o}
	case Quorum:
		return quorum{o}
	case Tiers:
		return tiers{o}
	default:
		return exhaustive{o}
	}
}

// Left returns what remains of the problem's budget.
func (t Time) Left() time.Duration { return t.Budget - t.Elapsed }

// Spare returns the time for which the problem can wait on one thing, such as a slow cell:
// a sixth of what is in hand for each problem, and at most half of what it has left.
func (t Time) Spare() time.Duration {
	if pace := t.pace(); pace > 0 {
		return min(t.Left()/2, time.Duration(pace/6*float64(time.Second)))
	}
	return t.Left() / 2
}

// pace returns the seconds in hand for this problem and each later one, or 0 when time that is saved helps none.
func (t Time) pace() float64 {
	if t.Fixed || t.ProblemsAfter <= 0 {
		return 0
	}
	return max(t.RunLeft, 1).Seconds() / float64(t.ProblemsAfter+1)
}

// used returns the fraction of the budget that has passed.
func (t Time) used() float64 { return float64(t.Elapsed) / float64(max(t.Budget, 1)) }
