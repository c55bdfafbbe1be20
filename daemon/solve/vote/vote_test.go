package vote_test

import (
	"math"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"aimod/client"
	"aimod/daemon/engine/confidence"
	"aimod/daemon/solve/vote"
)

var scale = vote.Scale{Context: 1000, Logprobs: 16}

func withEntropy(answer int, bits float64) vote.Ballot {
	return vote.Ballot{Answer: answer, Confidence: confidence.Summary{Known: true, Entropy: bits}}
}

func majority(weight vote.Weighting) vote.Options {
	o := vote.Defaults()
	o.Rule, o.Weight, o.ToolOutputs = vote.ByMajority, weight, true
	return o
}

func expect(t *testing.T, got vote.Tally, source client.Source, want ...client.Vote) {
	t.Helper()
	same := func(a, b client.Vote) bool {
		return a.Answer == b.Answer && a.Count == b.Count && math.Abs(a.Weight-b.Weight) < 0.0005
	}
	if got.Source != source || !slices.EqualFunc(got.Votes, want, same) {
		t.Errorf("got %+v, want %+v from %s", got, want, source)
	}
}

func support(answer, count int, weight float64) client.Vote {
	return client.Vote{Answer: answer, Count: count, Weight: weight}
}

func TestWorkedVote(t *testing.T) {
	ballots := []vote.Ballot{
		withEntropy(48673, 1.77), withEntropy(8687, 0.75), withEntropy(14, 0.88), withEntropy(48673, 1.12), withEntropy(8687, 0.69),
	}
	expect(t, vote.Defaults().Count(ballots, scale), client.SourceVote,
		support(8687, 2, 2.783), support(48673, 2, 1.458), support(14, 1, 1.136))
}

func TestWeightCanBeatCountOnlyByWeight(t *testing.T) {
	ballots := []vote.Ballot{withEntropy(1, 2), withEntropy(1, 2), withEntropy(2, 0)}
	expect(t, vote.Defaults().Count(ballots, scale), client.SourceVote, support(2, 1, 20), support(1, 2, 1))
	expect(t, majority(vote.InverseEntropy).Count(ballots, scale), client.SourceVote, support(1, 2, 1), support(2, 1, 20))
}

func TestUnknownConfidenceTakesTheMedian(t *testing.T) {
	ballots := []vote.Ballot{withEntropy(1, 0.125), withEntropy(2, 0.25), withEntropy(3, 0.5), withEntropy(4, 1), {Answer: 5}}
	expect(t, vote.Defaults().Count(ballots, scale), client.SourceVote,
		support(1, 1, 8), support(2, 1, 4), support(5, 1, 3), support(3, 1, 2), support(4, 1, 1))
	expect(t, vote.Defaults().Count([]vote.Ballot{{Answer: 9}, {Answer: 3}, {Answer: 9}}, scale), client.SourceVote,
		support(9, 2, 2), support(3, 1, 1))
}

func TestTieBreaks(t *testing.T) {
	// Among 16 alternatives, H is the entropy over 4 bits.
	ballots := []vote.Ballot{
		{Answer: 1, Tokens: 600, Confidence: confidence.Summary{ // H 0.25, C 0.8, L 0.4
			Known: true, Entropy: 1, Logprob: math.Log(0.8), LowestLogprob: math.Log(0.5), TailLogprob: math.Log(0.5)}},
		{Answer: 2, Tokens: 200, Recovered: true, Confidence: confidence.Summary{ // H 0.5, C 0.6, L 0.8, p 0.75
			Known: true, Entropy: 2, Logprob: math.Log(0.6), LowestLogprob: math.Log(0.5), TailLogprob: math.Log(0.9)}},
	}
	for weight, want := range map[vote.Weighting][]client.Vote{
		vote.Confidence: {support(1, 1, 0.6), support(2, 1, 0.225)},
		vote.TieBreakA:  {support(2, 1, 0.4), support(1, 1, 0.2)},
		vote.TieBreakB:  {support(1, 1, 0.12), support(2, 1, 0.09)},
		vote.TieBreakC:  {support(2, 1, 0.081), support(1, 1, 0.06)},
	} {
		t.Run(string(weight), func(t *testing.T) { expect(t, majority(weight).Count(ballots, scale), client.SourceVote, want...) })
	}
}

func TestEffortFollowsWhatLengthMeans(t *testing.T) {
	o := vote.Defaults()
	o.Weight = vote.Effort
	short, long := vote.Ballot{Answer: 1, Tokens: 30_000}, vote.Ballot{Answer: 2, Tokens: 40_000}
	checked := vote.Ballot{Answer: 3, Tokens: 30_000, Calls: 9}
	endless, forced := vote.Ballot{Answer: 4, Tokens: 1 << 30}, vote.Ballot{Answer: 5, Tokens: 1 << 30, Kind: vote.Forced}
	for name, test := range map[string]struct {
		scale   vote.Scale
		ballots []vote.Ballot
		want    int
	}{
		"nothing learnt":     {vote.Scale{}, []vote.Ballot{short, long}, 2},
		"longer is better":   {vote.Scale{Typical: 30_000}, []vote.Ballot{short, long}, 2},
		"longer is doomed":   {vote.Scale{Typical: 30_000, Haste: 1}, []vote.Ballot{{Answer: 9, Tokens: 30_000}, long}, 9},
		"doomed votes yield": {vote.Scale{Typical: 30_000, Haste: 1}, []vote.Ballot{short, endless, endless, forced}, 1},
		"more Python calls":  {vote.Scale{}, []vote.Ballot{short, checked}, 3},
		"votes still lead":   {vote.Scale{}, []vote.Ballot{short, short, short, short, short, endless}, 1},
	} {
		if got := o.Count(test.ballots, test.scale).Votes; got[0].Answer != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	expect(t, o.Count([]vote.Ballot{short, forced}, scale), client.SourceVote, support(1, 1, 1), support(5, 1, 0.2))
}

func TestKindsOfBallot(t *testing.T) {
	finished, tool := vote.Ballot{Answer: 9}, vote.Ballot{Answer: 5, Kind: vote.Tool}
	forced, provisional := vote.Ballot{Answer: 7, Kind: vote.Forced}, vote.Ballot{Answer: 7, Kind: vote.Provisional}
	count := func(ballots ...vote.Ballot) vote.Tally { return majority(vote.Confidence).Count(ballots, scale) }

	expect(t, count(forced, provisional, finished, tool, tool), client.SourceVote, support(9, 1, 1), support(7, 2, 0.4))
	expect(t, count(forced, forced, forced, forced, forced, provisional, finished), client.SourceVote, support(7, 6, 1.2), support(9, 1, 1))
	expect(t, count(tool, tool, forced), client.SourceForced, support(7, 1, 0.2))
	expect(t, count(tool, tool), client.SourceTool, support(5, 2, 2))
	expect(t, count(), client.SourceDefault)
	expect(t, vote.Defaults().Count([]vote.Ballot{tool}, scale), client.SourceDefault)
}

func TestOrderOfArrivalHasNoEffect(t *testing.T) {
	weights := []vote.Weighting{vote.InverseEntropy, vote.Confidence, vote.TieBreakA, vote.TieBreakB, vote.TieBreakC, vote.Effort}
	property := func(seed int64, byWeight bool) bool {
		random := rand.New(rand.NewSource(seed))
		o := majority(weights[random.Intn(len(weights))])
		if byWeight {
			o.Rule = vote.ByWeight
		}
		tenths := func() float64 { return float64(random.Intn(4)) / 10 } // few values, so that ties and rounding matter
		ballots := make([]vote.Ballot, random.Intn(20))
		for i := range ballots {
			ballots[i] = vote.Ballot{
				Answer: random.Intn(4), Kind: vote.Kind(random.Intn(4)), Tokens: 400 * random.Intn(4), Recovered: random.Intn(4) == 0,
				Confidence: confidence.Summary{Known: random.Intn(3) > 0, Entropy: tenths(), Logprob: -tenths(), LowestLogprob: -tenths()},
			}
		}
		before := o.Count(ballots, scale)
		random.Shuffle(len(ballots), func(i, j int) { ballots[i], ballots[j] = ballots[j], ballots[i] })
		return reflect.DeepEqual(before, o.Count(ballots, scale))
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 3000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for key, spoil := range map[string]func(*vote.Options){
		"vote.rule":       func(o *vote.Options) { o.Rule = "dice" },
		"vote.weight":     func(o *vote.Options) { o.Weight = "d" },
		"vote.recovered":  func(o *vote.Options) { o.Recovered = math.NaN() },
		"vote.unfinished": func(o *vote.Options) { o.Unfinished = 2 },
	} {
		o := vote.Defaults()
		spoil(&o)
		if err := o.Validate(); err == nil || !strings.HasPrefix(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
