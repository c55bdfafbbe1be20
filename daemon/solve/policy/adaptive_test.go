package policy

import (
	"cmp"
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"
	"time"

	"aimod/daemon/solve/vote"
)

const usualTokens = 20_000

func adaptiveOptions() Options {
	o := Defaults()
	o.Attempts, o.Stop, o.Prune = 24, Adaptive, true
	return o
}

// midRun is a problem on an H100 after ten that took usualTokens an attempt, with so many seconds
// in hand for each of 30 more. Its attempts have all got as far as tokens.
func midRun(pace int, spec string, tokens int) State {
	seen := &Experience{}
	for range 10 {
		seen.speed.Add(1, 10_000, 60*time.Second)
		seen.speed.Add(24, 240_000, 160*time.Second)
		seen.learn(attempts("1111", usualTokens))
	}
	seen.haste, seen.spread = 0, 1
	inHand := time.Duration(pace) * time.Second
	return State{
		Elapsed: time.Duration(tokens) * 6 * time.Millisecond, Budget: 10 * inHand, RunLeft: 30 * inHand, ProblemsAfter: 30,
		Scale: vote.Scale{Context: 65536, Logprobs: 16}, Attempts: attempts(spec, tokens), Seen: seen,
	}
}

func TestWidthFollowsTheTimeInHand(t *testing.T) {
	var widths []int
	for _, pace := range []int{30, 100, 200, 300, 500, 4000} {
		widths = append(widths, adaptiveOptions().decide(midRun(pace, "", 0)).Launch)
	}
	if !slices.IsSorted(widths) || widths[0] != 1 || widths[5] != opening || len(slices.Compact(slices.Clone(widths))) < 3 {
		t.Errorf("widths %v should rise from 1 to %d", widths, opening)
	}
}

func TestTheSafeLeadFollowsTheTimeInHand(t *testing.T) {
	expect(t, "two ahead, short of time", adaptiveOptions().decide(midRun(150, "1112", usualTokens)), Decision{Stop: StopConsensus})
	expect(t, "tied, short of time", adaptiveOptions().decide(midRun(100, "12", usualTokens)), Decision{Stop: StopBudget})
	expect(t, "unanimous, ample time", adaptiveOptions().decide(midRun(9000, "1111....", usualTokens)), Decision{Stop: StopConsensus})
	for _, spec := range []string{"1112", "12", "111fffff", "1p"} {
		if d := adaptiveOptions().decide(midRun(9000, spec, usualTokens)); d.Stop != "" || d.Launch == 0 {
			t.Errorf("%s with ample time: got %+v, want more attempts", spec, d)
		}
	}
}

func TestAWaveIsWiderWhereTheFirstToFinishIsAsGoodAsAny(t *testing.T) {
	s := midRun(120, "", 0) // a lone attempt just fits
	expect(t, "hasty attempts are wrong", adaptiveOptions().decide(s), Decision{Launch: 1})
	for _, seen := range []struct{ haste, spread float64 }{{1, 1}, {0, 4}} {
		s.Seen.haste, s.Seen.spread = seen.haste, seen.spread
		if d := adaptiveOptions().decide(s); d.Launch < 2 {
			t.Errorf("%+v: got %+v", seen, d)
		}
	}
}

func TestDoomedAttemptsAreNotWaitedFor(t *testing.T) {
	s := midRun(150, "1..", usualTokens)
	expect(t, "longer is better", adaptiveOptions().decide(s), Decision{})
	s.Seen.haste = 1
	expect(t, "longer is doomed", adaptiveOptions().decide(s), Decision{Force: []int{1, 2}})
}

func TestNothingIsLaunchedWhileAllAgreeAndEnoughRun(t *testing.T) {
	expect(t, "ample time", adaptiveOptions().decide(midRun(9000, "11......", usualTokens)), Decision{})
}

func TestADisputeRefillsFreeSlots(t *testing.T) {
	s := midRun(2000, "12121212..", usualTokens)
	expect(t, "up to the cap", adaptiveOptions().decide(s), Decision{Launch: 22})
	s.Seen.kvTokens = 10 * usualTokens
	if d := adaptiveOptions().decide(s); d.Launch < 6 || d.Launch > 8 {
		t.Errorf("a cache for ten attempts: got %+v", d)
	}
}

func TestNothingStartsThatCannotFinish(t *testing.T) {
	s := midRun(2000, "12", usualTokens)
	s.Fixed, s.Budget = true, s.Elapsed+30*time.Second
	expect(t, "30 s left for attempts of 120 s", adaptiveOptions().decide(s), Decision{Stop: StopBudget})
}

func TestAFirstVoteIsWaitedFor(t *testing.T) {
	s := midRun(60, "..", 2*usualTokens) // four times the time in hand has passed
	expect(t, "no vote yet", adaptiveOptions().decide(s), Decision{})
	s.Elapsed += time.Minute
	expect(t, "overdue", adaptiveOptions().decide(s), Decision{Force: []int{0, 1}})
}

func TestPruning(t *testing.T) {
	s := midRun(2000, "........", 10_000)
	for i := range s.Attempts {
		s.Attempts[i].Confidence = withTail(1)
	}
	s.Attempts[5].Confidence = withTail(3)
	expect(t, "no need", adaptiveOptions().decide(s), Decision{})

	s.Seen.kvTokens = 80_000
	expect(t, "a full cache", adaptiveOptions().decide(s), Decision{Prune: []int{5}})
	s.Seen.kvTokens = 0

	s.Attempts[2].Looping = true
	expect(t, "a loop", adaptiveOptions().decide(s), Decision{Prune: []int{2}})
	off := adaptiveOptions()
	off.Prune = false
	expect(t, "switched off", off.decide(s), Decision{})
	for i := range s.Attempts {
		s.Attempts[i].Looping = true
	}
	expect(t, "all repeat themselves", adaptiveOptions().decide(s), Decision{})
}

func TestUnfinishedAttemptsAreAskedInTime(t *testing.T) {
	s := midRun(2000, "1.p", 40_000)
	s.Budget = s.Elapsed + 9*time.Second // reading 80,000 tokens again could take 10 s
	expect(t, "before the deadline", adaptiveOptions().decide(s), Decision{Force: []int{1, 2}})

	s.Budget += time.Hour
	for i := range s.Attempts[1:] {
		s.Attempts[1+i].Asked, s.Attempts[1+i].AskedAt = true, s.Elapsed
	}
	s.Elapsed += 20 * time.Second
	expect(t, "while they answer", adaptiveOptions().decide(s), Decision{})
	s.Elapsed += 20 * time.Second
	expect(t, "when they stay silent", adaptiveOptions().decide(s), Decision{Stop: StopBudget})
}

// A world is an engine whose attempts are all alike.
type world struct {
	// step is the time of a decode step for each running attempt, as on an engine that does not batch. Zero is silence.
	step   time.Duration
	tokens int
	// answer gives an attempt's answer, or a negative number for none.
	answer func(attempt int) int
}

type worldRunner struct {
	world
	*State
}

func (worldRunner) Launch(int) {}
func (worldRunner) Prune(int)  {}
func (worldRunner) Ask(int)    {}

func (w worldRunner) Wait() bool {
	const tick = 500 * time.Millisecond
	running, tokens := runningIn(w.Attempts, nil), 0
	if w.step > 0 && len(running) > 0 {
		tokens = min(int(tick/w.step)/len(running), w.tokens)
	}
	for _, i := range running {
		a := &w.Attempts[i]
		a.Tokens, a.ContextUsed = a.Tokens+tokens, a.ContextUsed+tokens
		if a.Asked && tokens > 0 {
			a.Running, a.Ballot = false, &vote.Ballot{Kind: vote.Forced}
		} else if a.Running = a.Tokens < w.tokens; !a.Running && w.answer(i) >= 0 {
			a.Ballot = &vote.Ballot{Answer: w.answer(i)}
		}
	}
	w.Elapsed, w.RunLeft = w.Elapsed+tick, w.RunLeft-tick
	return true
}

// solve drives one problem, and returns the last state and why it stopped.
func (w world) solve(o Options, clock Time, seen *Experience) (State, string) {
	s, driver := State{Time: clock}, Driver{policy: o.Policy(), seen: *seen}
	stop := driver.Drive(&s, worldRunner{w, &s})
	*seen = driver.seen
	return s, stop
}

var (
	alone       = Time{Budget: 5 * time.Hour, RunLeft: 5 * time.Hour}
	firstOfMany = Time{Budget: time.Hour, RunLeft: 5 * time.Hour, ProblemsAfter: 49}
)

func TestAFastEngineGetsBoundedWork(t *testing.T) {
	for name, test := range map[string]struct {
		answer   func(int) int
		attempts int // or 0 for the first wave
		stop     string
	}{
		"unanimous":    {func(int) int { return 7 }, 0, StopConsensus},
		"no answers":   {func(int) int { return -1 }, attemptsPerVote, StopExhausted},
		"all disagree": {func(i int) int { return i }, attemptsPerVote, StopExhausted},
		"an even tie":  {func(i int) int { return i % 2 }, adaptiveOptions().Total, StopExhausted},
	} {
		for clock, firstWave := range map[Time]int{alone: opening, firstOfMany: opening / 2} {
			s, stop := world{time.Microsecond, 100, test.answer}.solve(adaptiveOptions(), clock, &Experience{})
			if len(s.Attempts) != cmp.Or(test.attempts, firstWave) || stop != test.stop || s.Elapsed > 5*time.Second {
				t.Errorf("%s: %d attempts in %v, then %s", name, len(s.Attempts), s.Elapsed, stop)
			}
		}
	}
}

func TestASlowEngineAnswersEveryProblem(t *testing.T) {
	o := adaptiveOptions()
	o.Attempts = 2
	for tokens, want := range map[int]vote.Kind{300: vote.Finished, 900: vote.Finished, 50_000: vote.Forced} {
		seen, left := &Experience{}, 590*time.Second
		for after := 4; after >= 0; after-- {
			clock := Time{Budget: left - time.Duration(after)*30*time.Second, RunLeft: left, ProblemsAfter: after}
			s, stop := world{50 * time.Millisecond, tokens, func(int) int { return 7 }}.solve(o, clock, seen)
			left = s.RunLeft
			voted := slices.ContainsFunc(s.Attempts, func(a Attempt) bool { return a.Ballot != nil && a.Ballot.Kind == want })
			if !voted || s.Elapsed > 5*time.Minute || s.Elapsed > s.Budget {
				t.Errorf("%d tokens, %d problems after: %s after %v with %+v", tokens, after, stop, s.Elapsed, s.Attempts)
			}
		}
	}
}

func TestAFixedBudgetIsUsedAndKept(t *testing.T) {
	clock := Time{Budget: time.Minute, RunLeft: 2 * time.Minute, ProblemsAfter: 49, Fixed: true}
	s, stop := world{time.Millisecond, 1 << 30, nil}.solve(adaptiveOptions(), clock, &Experience{})
	if stop != StopDeadline || s.Elapsed < 40*time.Second || s.Elapsed >= time.Minute {
		t.Errorf("%s after %v", stop, s.Elapsed)
	}
	if i := slices.IndexFunc(s.Attempts, func(a Attempt) bool { return a.Ballot == nil }); i >= 0 {
		t.Errorf("the work of attempt %d was thrown away: %+v", i, s.Attempts)
	}
}

func TestSilenceCostsAFewShares(t *testing.T) {
	for name, seen := range map[string]*Experience{"first problem": {}, "later": midRun(1, "", 0).Seen} {
		s, stop := world{tokens: 1}.solve(adaptiveOptions(), firstOfMany, seen)
		if stop != StopBudget || s.Elapsed < 6*time.Minute || s.Elapsed > 25*time.Minute || len(s.Attempts) > opening {
			t.Errorf("%s: %d attempts, %s after %v", name, len(s.Attempts), stop, s.Elapsed)
		}
	}
}

func randomState(random *rand.Rand) State {
	spec := make([]byte, random.Intn(30))
	for i := range spec {
		spec[i] = "112.....xpf"[random.Intn(11)]
	}
	s := midRun(1<<random.Intn(14), string(spec), 0)
	if random.Intn(4) == 0 {
		s.Seen = &Experience{}
	}
	s.Seen.kvTokens = random.Intn(3) * 100_000
	s.Elapsed, s.Fixed = time.Duration(random.Int63n(int64(s.Budget)*5/4)), random.Intn(4) == 0
	for i := range s.Attempts {
		a := &s.Attempts[i]
		a.Tokens, a.Looping = random.Intn(3)*random.Intn(30_000), random.Intn(40) == 0
		a.ContextUsed = a.Tokens
	}
	return s
}

func TestEveryDecisionCanBeObeyed(t *testing.T) {
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		o, s := adaptiveOptions(), randomState(random)
		o.Attempts = 1 + random.Intn(32)
		d, running := o.decide(s), runningIn(s.Attempts, nil)
		for _, i := range slices.Concat(d.Prune, d.Force) {
			if !s.Attempts[i].Running {
				return false
			}
		}
		return (d.Launch == 0 || d.Launch > 0 && len(running)+d.Launch <= o.Attempts) &&
			(d.Stop != "" || s.Elapsed < s.Budget && len(running)+d.Launch > 0)
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 5000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestWhatIsLaunchedIsWaitedFor(t *testing.T) {
	launches := 0
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		s := midRun(100+random.Intn(900), []string{"1", "12", "112", "123", "1122"}[random.Intn(5)], usualTokens)
		s.Seen.haste, s.Seen.spread = random.Float64(), 1+2*random.Float64()
		n := adaptiveOptions().decide(s).Launch
		if n == 0 {
			return true
		}
		launches++
		for range n {
			s.Attempts = append(s.Attempts, Attempt{Running: true, Started: s.Elapsed})
		}
		return reflect.DeepEqual(adaptiveOptions().decide(s), Decision{})
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(4))}); err != nil || launches < 100 {
		t.Errorf("after %d launches: %v", launches, err)
	}
}

func TestUnfinishedVotesChangeNoDecision(t *testing.T) {
	property := func(seed int64) bool {
		s := randomState(rand.New(rand.NewSource(seed)))
		bare := s
		bare.Attempts = slices.Clone(s.Attempts)
		for i := range bare.Attempts {
			if !bare.Attempts[i].finished() {
				bare.Attempts[i].Ballot = nil
			}
		}
		return !slices.ContainsFunc([]Options{Defaults(), consensus(), adaptiveOptions()}, func(o Options) bool {
			return !reflect.DeepEqual(o.decide(s), o.decide(bare))
		})
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(2))}); err != nil {
		t.Error(err)
	}
}
