package policy

import (
	"math"

	"aimod/daemon/solve/vote"
)

// A standing sums up the finished votes. Forced, provisional and tool ballots never stop a problem.
type standing struct {
	top, second int // votes for the two leading answers
	answered    int
	distinct    int // answers
	running     int
	asked       int
}

func countVotes(attempts []Attempt) standing {
	var s standing
	answers := make([]int, 0, 64)
	for i := range attempts {
		a := &attempts[i]
		if a.Running {
			s.running++
		}
		if a.Asked {
			s.asked++
		}
		if a.finished() {
			answers = append(answers, a.Ballot.Answer)
		}
	}
	s.answered = len(answers)
	for ; len(answers) > 0; s.distinct++ {
		first, others := answers[0], answers[:0]
		for _, answer := range answers {
			if answer != first {
				others = append(others, answer)
			}
		}
		count := len(answers) - len(others)
		s.top, s.second = max(s.top, count), max(s.second, min(s.top, count))
		answers = others
	}
	return s
}

// doubt returns the points that more votes can still gain.
func (s standing) doubt() float64 {
	if s.top == 0 {
		return 1
	}
	return math.Exp(float64(s.second-s.top)) / 2
}

// finished reports whether the attempt ended with an answer of its own.
func (a *Attempt) finished() bool {
	return !a.Running && a.Ballot != nil && a.Ballot.Kind == vote.Finished
}
