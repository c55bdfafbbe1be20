package policy

import (
	"math"
	"math/rand"
	"slices"
	"testing"
	"testing/quick"
	"time"

	"aimod/client"
)

func TestTheSpreadIsMeasuredHoweverEarlyProblemsStop(t *testing.T) {
	for _, want := range []float64{leastSpread, 1, 2} {
		for _, votes := range []int{2, 4, 8} {
			random, seen := rand.New(rand.NewSource(1)), Experience{}
			for range 500 {
				list, length := attempts("11111111", 0), 2000+40_000*random.Float64()
				for i := range list {
					p := random.Float64()
					list[i].Tokens = int(length * math.Pow(p/(1-p), want*usualSpread))
				}
				slices.SortFunc(list, func(a, b Attempt) int { return a.Tokens - b.Tokens })
				for i := votes; i < len(list); i++ {
					list[i].Tokens, list[i].Running = list[votes-1].Tokens, true
				}
				seen.learn(list)
			}
			if math.Abs(seen.spread/want-1) > 0.15 {
				t.Errorf("stopping at %d votes: a spread of %.2f, want %v", votes, seen.spread, want)
			}
		}
	}
}

func TestOddLengthsLeaveAProblemItsShare(t *testing.T) {
	s := midRun(300, "..", 2*usualTokens)
	for range 10 {
		list := attempts("11", usualTokens)
		list[0].Tokens = 1
		s.Seen.learn(list)
	}
	expect(t, "within its share", adaptiveOptions().decide(s), Decision{})
}

func TestNoMeasurementsGiveAValueThatIsNotFinite(t *testing.T) {
	var clamped Speed // its fit has a base of 0
	clamped.Add(8, 8000, 10*time.Second)
	clamped.Add(4, 4000, 5*time.Second)
	property := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		s := randomState(random)
		s.Seen.speed = []Speed{{}, clamped}[random.Intn(2)]
		for range random.Intn(4) {
			s.Seen.speed.Add(float64(random.Intn(25)), random.Intn(3)<<random.Intn(24), time.Duration(random.Intn(3))<<random.Intn(42))
			s.Seen.learn(randomState(random).Attempts)
		}
		v := adaptiveOptions().look(&s, countVotes(s.Attempts))
		for _, x := range []float64{v.doubt, v.price, v.load, v.length, v.typical, v.haste, v.spread, v.step.Step(1), v.step.Step(24)} {
			if !(x >= 0) || math.IsInf(x, 0) {
				t.Logf("%+v", v)
				return false
			}
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 3000, Rand: rand.New(rand.NewSource(3))}); err != nil {
		t.Error(err)
	}
	expect(t, "the first wave", adaptiveOptions().decide(State{Time: firstOfMany, Seen: &Experience{speed: clamped}}), Decision{Launch: opening / 2})
}

func TestAJournalTeachesWhatTheProblemDid(t *testing.T) {
	o, live := adaptiveOptions(), &Experience{}
	o.Total = opening / 2
	s, _ := world{time.Millisecond, 2000, func(i int) int { return i % 3 }}.solve(o, firstOfMany, live)
	result := client.Result{ElapsedSeconds: s.Elapsed.Seconds()}
	for _, a := range s.Attempts {
		result.Attempts = append(result.Attempts, client.Attempt{
			Answer: &a.Ballot.Answer, End: client.EndAnswered, Tokens: a.Tokens, Seconds: s.Elapsed.Seconds(),
		})
	}
	restarted := NewDriver(o.Policy())
	restarted.Learn(result)
	got := restarted.seen
	if ratio := got.speed.Curve().Step(1) / live.speed.Curve().Step(1); math.Abs(ratio-1) > 1e-6 {
		t.Errorf("the speed is off by a factor of %v", ratio)
	}
	if got.speed = live.speed; got != *live || got.typical == 0 {
		t.Errorf("got %+v, want %+v", got, *live)
	}
}
