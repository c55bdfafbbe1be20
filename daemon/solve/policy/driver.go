package policy

import (
	"sync"
	"time"

	"aimod/client"
	"aimod/daemon/solve/vote"
)

// A Runner runs the attempts of one problem, on a real engine or in replay. An index is into State.Attempts.
type Runner interface {
	Launch(index int)
	Prune(index int)
	Ask(index int)
	// Wait returns when an attempt has ended or a tick has passed. By then it has brought the state's time and
	// the attempts' progress up to date. It returns false if the problem was ended from outside.
	Wait() bool
}

// A Driver carries out a policy's decisions through a whole run, and gathers the run's experience.
// It may drive several problems at once.
type Driver struct {
	policy Policy

	mu   sync.Mutex // guards seen
	seen Experience
}

// NewDriver returns a Driver with no experience.
func NewDriver(policy Policy) *Driver { return &Driver{policy: policy} }

// Drive obeys the policy until the problem stops, and returns why. The state must have no attempts yet.
// The attempts that still run at the end are left to the caller, and the state's scale is ready for the vote.
func (d *Driver) Drive(s *State, runner Runner) (stop string) {
	s.Seen = &d.seen
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen.inFlight++
	for stop == "" {
		decision := d.policy.Decide(s)
		if stop = decision.Stop; stop != "" {
			break
		}
		d.mu.Unlock()
		obey(s, decision, runner)
		since := s.Elapsed
		streams, before := progress(s.Attempts)
		if !runner.Wait() {
			stop = StopDeadline
		}
		_, after := progress(s.Attempts)
		d.mu.Lock()
		d.seen.speed.Add(float64(streams), after-before, s.Elapsed-since)
	}
	d.seen.inFlight--
	s.Scale.Typical, s.Scale.Spread, s.Scale.Haste = d.seen.typical, d.seen.spread, d.seen.haste
	d.seen.learn(s.Attempts)
	return stop
}

func obey(s *State, decision Decision, runner Runner) {
	for _, i := range decision.Prune {
		s.Attempts[i].Running = false
		runner.Prune(i)
	}
	for _, i := range decision.Force {
		s.Attempts[i].Asked, s.Attempts[i].AskedAt = true, s.Elapsed
		runner.Ask(i)
	}
	for range decision.Launch {
		s.Attempts = append(s.Attempts, Attempt{Running: true, Started: s.Elapsed})
		runner.Launch(len(s.Attempts) - 1)
	}
}

// progress counts the attempts that run, and the tokens of all.
func progress(attempts []Attempt) (running, tokens int) {
	for i := range attempts {
		tokens += attempts[i].Tokens
		if attempts[i].Running {
			running++
		}
	}
	return running, tokens
}

// SetCache records how many tokens of context the engine's KV cache holds.
func (d *Driver) SetCache(tokens int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen.kvTokens = tokens
}

// Learn adds a problem that an earlier process of this run solved.
func (d *Driver) Learn(result client.Result) {
	var s State
	var tokens int
	var busy, longest float64
	for _, a := range result.Attempts {
		if a.End == client.EndEngineFault {
			return // an outage says nothing of speed or length
		}
		attempt := Attempt{Tokens: a.Tokens}
		if a.End == client.EndAnswered && a.Answer != nil {
			attempt.Ballot = &vote.Ballot{Answer: *a.Answer}
		}
		s.Attempts = append(s.Attempts, attempt)
		tokens, busy, longest = tokens+a.Tokens, busy+a.Seconds, max(longest, a.Seconds)
	}
	if longest == 0 {
		return
	}
	took := max(result.ElapsedSeconds, longest)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.seen.speed.Add(busy/took, tokens, time.Duration(took*float64(time.Second)))
	d.seen.learn(s.Attempts)
}
