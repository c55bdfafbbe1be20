// Package vote turns the answers of a problem's attempts into one.
package vote

import (
	"cmp"
	"slices"

	"aimod/client"
	"aimod/daemon/engine/confidence"
)

// A Kind says how an attempt came to its answer.
type Kind int

// The kinds of ballot.
const (
	Finished    Kind = iota // the attempt gave it by itself
	Forced                  // the attempt was interrupted and asked
	Provisional             // a box in the reasoning of an attempt that did not finish
	Tool                    // the last integer that the attempt's Python printed
)

// A Ballot is one attempt's answer.
type Ballot struct {
	Answer     int
	Kind       Kind
	Confidence confidence.Summary
	// Tokens and Calls count what the attempt generated, and its Python cells.
	Tokens, Calls int
	// Recovered says that the answer came only after a follow-up question.
	Recovered bool
}

// A Scale is what length and entropy are measured against.
type Scale struct {
	// Context is the most tokens an attempt can hold; Logprobs is how many alternatives each entropy covers.
	Context, Logprobs int
	// Typical is the tokens of the run's attempts, and Spread how far apart one problem's end, beside 1 for the usual.
	// Both are 0 if unknown. Haste is the chance that long attempts are doomed.
	Typical, Spread, Haste float64
}

// A Tally is the outcome of a vote.
type Tally struct {
	// Votes lists the winner first. It is empty when Source is client.SourceDefault.
	Votes  []client.Vote
	Source client.Source
}

// Count tallies ballots. Their order has no effect: a tie in both count and weight goes to the smaller answer.
func (o Options) Count(ballots []Ballot, scale Scale) Tally {
	ballots, source := o.admit(ballots)
	weights := o.weights(ballots, scale)

	// Adding in sorted order keeps rounding independent of the order of arrival.
	order := make([]int, len(ballots))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(ballots[i].Answer, ballots[j].Answer), cmp.Compare(weights[i], weights[j]))
	})
	votes := []client.Vote{}
	unfinished := map[int]int{}
	for _, i := range order {
		answer := ballots[i].Answer
		if len(votes) == 0 || votes[len(votes)-1].Answer != answer {
			votes = append(votes, client.Vote{Answer: answer})
		}
		votes[len(votes)-1].Count++
		votes[len(votes)-1].Weight += weights[i]
		if ballots[i].unfinished() {
			unfinished[answer]++
		}
	}

	support := func(v client.Vote) float64 {
		return float64(v.Count-unfinished[v.Answer]) + o.Unfinished*float64(unfinished[v.Answer])
	}
	slices.SortStableFunc(votes, func(a, b client.Vote) int {
		bySupport, byWeight := cmp.Compare(support(b), support(a)), cmp.Compare(b.Weight, a.Weight)
		if o.Rule == ByMajority {
			return cmp.Or(bySupport, byWeight)
		}
		return cmp.Or(byWeight, bySupport)
	})
	return Tally{Votes: votes, Source: source}
}

// admit returns the ballots that count, and what they rest on. Tool outputs count only when there is nothing else.
func (o Options) admit(ballots []Ballot) ([]Ballot, client.Source) {
	answers := slices.DeleteFunc(slices.Clone(ballots), func(b Ballot) bool { return b.Kind == Tool })
	switch {
	case slices.ContainsFunc(answers, func(b Ballot) bool { return b.Kind == Finished }):
		return answers, client.SourceVote
	case len(answers) > 0:
		return answers, client.SourceForced
	case len(ballots) > 0 && o.ToolOutputs:
		return ballots, client.SourceTool
	}
	return nil, client.SourceDefault
}

func (b Ballot) unfinished() bool { return b.Kind == Forced || b.Kind == Provisional }
