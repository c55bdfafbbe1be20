package policy

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// opening is the most attempts that run before any has ended. The first of many problems, with nothing to go by, gets half.
	opening = 8
	// attemptsPerVote ends the search on a problem whose attempts give no answers, or never the same one.
	attemptsPerVote = 24
	// longestWait is how many problems' time an attempt is waited for at the usual spread, even if its stream is silent.
	longestWait = 4.3
	// fullCache is the fraction of the KV cache beyond which the engine is about to evict attempts.
	fullCache = 0.95
)

// adaptive waits for votes, and launches attempts, for as long as they are worth their time.
type adaptive struct{ Options }

func (o adaptive) Decide(s *State) Decision {
	votes := countVotes(s.Attempts)
	if votes.second == 0 && votes.top >= o.Quorum || votes.top > 0 && votes.doubt() < o.Safe {
		return Decision{Stop: StopConsensus}
	}
	if votes.asked > 0 || s.Elapsed >= s.Budget-answerTime(s) {
		return wrapUp(s)
	}
	var buffer [32]int
	running := runningIn(s.Attempts, buffer[:0])
	if drop := o.harmful(s, running); len(drop) > 0 {
		return Decision{Prune: drop}
	}

	view := o.look(s, votes)
	allowed := min(o.Total, attemptsPerVote*max(votes.top, 1)) - len(s.Attempts)
	if n := min(o.wanted(s, &view, votes, running), allowed); n > 0 {
		return Decision{Launch: n}
	}
	if len(running) > 0 && !s.overdue(s.Attempts[running[0]].Started) && view.worthWaiting(len(running)) {
		return Decision{}
	}
	switch {
	case len(running) == 0 && allowed <= 0:
		return Decision{Stop: StopExhausted}
	case votes.top-votes.second >= 2: // forced votes would hardly overturn this
		return Decision{Stop: StopConsensus}
	}
	return wrapUp(s)
}

// wanted returns how many attempts are worth launching now.
func (o adaptive) wanted(s *State, view *outlook, votes standing, running []int) int {
	most := o.Attempts
	if votes.top == 0 {
		most = min(most, opening)
	}
	if view.typical == 0 && s.pace() > 0 {
		most = min(most, opening/2)
	}
	switch {
	case len(s.Attempts) == 0: // one that cannot finish can still be asked
		return max(min(view.width(most), room(s, running, view.length)), 1)
	case votes.top == 0 && (len(running) > 0 || s.overdue(0)): // nothing speaks for more of the same
		return 0
	case votes.second == 0 && votes.top+len(running) >= o.Quorum: // those that run may well settle it
		return 0
	}
	more := min(view.width(most)-len(running), room(s, running, view.length))
	if !view.worthLaunching(more, len(running)) {
		return 0
	}
	return more
}

// overdue reports whether what began at this point of the problem has been waited for long enough.
func (s *State) overdue(since time.Duration) bool {
	pace := s.pace()
	return pace > 0 && (s.Elapsed-since).Seconds() > pace*longestWait/cmp.Or(s.Seen.spread, 1)
}

// room returns how many more attempts of this length the KV cache holds beside those that run.
func room(s *State, running []int, length float64) int {
	free := s.Seen.cache()
	if free == 0 || length == 0 {
		return math.MaxInt
	}
	for _, i := range running {
		free -= max(float64(s.Attempts[i].ContextUsed), length)
	}
	return int(free / length)
}

// harmful returns the running attempts that only slow the rest: one that overfills the KV cache, or those that
// repeat themselves. When most do, it is the model's way or the problem's, and there is no rest to serve.
func (o adaptive) harmful(s *State, running []int) []int {
	if !o.Prune {
		return nil
	}
	held, looping := 0, 0
	for i := range s.Attempts {
		a := &s.Attempts[i]
		if a.Running {
			held += a.ContextUsed
		}
		if a.Looping {
			looping++
		}
	}
	if cache := s.Seen.cache(); cache > 0 && float64(held) > cache && len(running) > 1 {
		return []int{leastAdvanced(s, running)}
	}
	if looping == 0 || 2*looping > len(s.Attempts) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(running), func(i int) bool { return !s.Attempts[i].Looping })
}
