package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"aimod/daemon/engine/confidence"
	"aimod/daemon/engine/speed"
)

// lineOf writes a problem whose truth is 7, with an attempt for each pair of answer and tokens.
func lineOf(id string, pairs ...any) string {
	var attempts []string
	for pair := range slices.Chunk(pairs, 2) {
		attempts = append(attempts, fmt.Sprintf(`{"answer":%v,"tokens":%v}`, pair[0], pair[1]))
	}
	return fmt.Sprintf(`{"problem_id":%q,"truth":7,"attempts":[%s]}`, id, strings.Join(attempts, ","))
}

func alike(answer any, tokens int) string {
	return lineOf("a", slices.Repeat([]any{answer, tokens}, minAttempts)...)
}

func fileOf(t testing.TB, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "attempts.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func setupOf(t testing.TB, contests int, lines ...string) Setup {
	t.Helper()
	pool, err := Load(fileOf(t, lines...))
	if err != nil {
		t.Fatal(err)
	}
	return Setup{Pool: pool, Engine: H100(), Contests: contests, Seed: 1}
}

func profilesOf(t testing.TB, names string, sets ...string) []Profile {
	t.Helper()
	groups, err := Grid{Profiles: strings.Split(names, ","), Sets: sets}.Groups()
	if err != nil {
		t.Fatal(err)
	}
	return groups[0]
}

func compare(t testing.TB, s Setup, names string, sets ...string) []Row {
	t.Helper()
	rows, err := s.Compare(t.Context(), profilesOf(t, names, sets...)...)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// madeUp returns 60 problems of every difficulty, whose attempts take about so many tokens.
func madeUp(tokens float64) []string {
	random := rand.New(rand.NewPCG(1, 1))
	lines := make([]string, 60)
	for i := range lines {
		hardness := random.Float64()
		var pairs []any
		for range 40 {
			answer := 7
			if random.Float64() < hardness*hardness {
				answer = 10 + random.IntN(1+random.IntN(8))
			}
			pairs = append(pairs, answer, int(tokens*math.Exp(1.5*(hardness-0.5)+0.35*random.NormFloat64())))
		}
		lines[i] = lineOf(fmt.Sprint(i), pairs...)
	}
	return lines
}

func TestTimeIsWorkedOutFromTheEngine(t *testing.T) {
	for name, test := range map[string]struct {
		line           string
		sets           []string
		score, seconds float64
	}{
		"eight streams at 9.5 ms":   {alike(7, 1000), nil, 50, 50 * 9.5},
		"twelve lie on the line":    {alike(7, 1000), []string{"policy.attempts=12"}, 50, 50 * 11.25},
		"past the table's end":      {alike(7, 1000), []string{"policy.attempts=32"}, 50, 50 * 19},
		"no answer":                 {alike("null", 1000), nil, 0, 50 * 9.5},
		"wrong beyond any integer":  {alike("123456789012345678901234567890", 1000), nil, 0, 50 * 9.5},
		"longer than the context":   {alike(7, 70_000), []string{"problems=1"}, 0, 65.536 * 9.5},
		"longer than the budget":    {alike(7, 60_000), []string{"time.rule=equal"}, 0, 17_400},
		"forcing earns nothing":     {alike(7, 60_000), []string{"policy.stop=adaptive", "problems=1", "limit=90s"}, 0, -1},
		"no time after the margins": {alike(7, 1000), []string{"limit=1ns"}, 0, 0},
	} {
		row := compare(t, setupOf(t, 2, test.line), "entropy", test.sets...)[0]
		if row.Score != test.score || test.seconds >= 0 && math.Abs(row.Seconds-test.seconds) > 0.01 {
			t.Errorf("%s: scored %v in %v s, want %v in %v s", name, row.Score, row.Seconds, test.score, test.seconds)
		}
	}
}

func TestAProfilePlaysInItsOwnContext(t *testing.T) {
	for name, test := range map[string]struct {
		sets     []string
		recorded int
		want     string
	}{
		"as shipped":           {nil, 0, "65536: 0 of 0, 81920: 1 of 1, "},
		"a limit of our own":   {[]string{"engine.context=65536"}, 0, "65536: 0 of 0, 65536: 0 of 0, "},
		"a longer one":         {[]string{"vllm.flags.max-model-len=90000"}, 0, "90000: 1 of 1, 90000: 1 of 1, "},
		"left to the model":    {[]string{`vllm.flags.max-model-len=""`}, 0, "131072: 1 of 1, 131072: 1 of 1, "},
		"the records' is less": {nil, 69_000, "65536: 0 of 0, 69000: 0 of 0, "},
	} {
		s := setupOf(t, 1, alike(7, 70_000))
		s.Pool.context = test.recorded
		s.Engine = s.Pool.Engine()
		var got strings.Builder
		for _, row := range compare(t, s, "entropy,adaptive", append(test.sets, "problems=1")...) {
			fmt.Fprintf(&got, "%d: %v of %v, ", row.Context, row.Score, row.Ceiling)
		}
		if got.String() != test.want {
			t.Errorf("%s: got %q, want %q", name, got.String(), test.want)
		}
	}
}

func TestAFullCacheMakesTheLatestWait(t *testing.T) {
	s := setupOf(t, 1, alike(7, 1000))
	s.Engine = Engine{Pace: speed.Pace{{Streams: 1, Seconds: 0.01}, {Streams: 2, Seconds: 0.01}}, KVTokens: 1200, Context: 1200}
	// Both reach 600 tokens in 6 s. One ends 4 s later; the other is read again in 0.033 s and needs 4 s more.
	if row := compare(t, s, "entropy", "policy.attempts=2", "problems=1")[0]; math.Abs(row.Seconds-14.033) > 0.02 {
		t.Errorf("took %v s, want 14.033", row.Seconds)
	}
}

func TestStartupComesOutOfTheLimit(t *testing.T) {
	s := setupOf(t, 1, alike(7, 10_000))
	s.Startup = 17_400*time.Second - 50*94*time.Second // each problem needs 95 s
	if row := compare(t, s, "entropy")[0]; row.Score != 0 || math.Abs(row.Seconds-17_400) > 0.01 {
		t.Errorf("got %+v", row)
	}
}

func TestScoreAndCeilingAgreeWithProbability(t *testing.T) {
	s := setupOf(t, 400, lineOf("a", 7, 100, 7, 100, 7, 100, 8, 100))
	// Three attempts that are each right three times in four: 27/64 + 27/64.
	if row := compare(t, s, "entropy", "policy.attempts=3")[0]; math.Abs(row.Score-50*54.0/64) > 0.4 || math.Abs(row.Ceiling-50) > 1e-9 {
		t.Errorf("got %+v", row)
	}
	s = setupOf(t, 400, lineOf("a", 7, 100, 7, 100, 8, 100, 8, 100, 9, 90_000, 9, 90_000, 9, 90_000))
	if row := compare(t, s, "entropy", "limit=100h")[0]; math.Abs(row.Score-25) > 0.5 || math.Abs(row.Ceiling-25) > 1e-9 {
		t.Errorf("a tie favours one side: %+v", row)
	}
}

func TestIntervalsAreOverProblems(t *testing.T) {
	// Half of 20 problems are always solved. More contests cannot narrow 25 +- 1.96 * 50 * sqrt(0.25 / 20).
	lines := slices.Repeat([]string{alike(7, 100), alike(8, 100)}, 10)
	rows := compare(t, setupOf(t, 200, lines...), "entropy,consensus")
	if math.Abs(*rows[0].Low-14) > 2 || math.Abs(*rows[0].High-36) > 2 {
		t.Errorf("got %+v", rows[0].Interval)
	}
	if rows[0].Gain != nil || *rows[1].Gain.Low != 0 || *rows[1].Gain.High != 0 {
		t.Errorf("profiles that solve the same problems differ by %+v", rows[1].Gain)
	}
}

func TestOnlyTheSeedChangesTheOutcome(t *testing.T) {
	s := setupOf(t, 9, madeUp(10_000)...)
	first := compare(t, s, "consensus,adaptive")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if again := compare(t, s, "consensus,adaptive"); !reflect.DeepEqual(first, again) {
		t.Errorf("got %+v, then %+v", first, again)
	}
	if alone := compare(t, s, "adaptive")[0]; !reflect.DeepEqual(alone.Interval, first[1].Interval) {
		t.Errorf("adaptive alone got %+v, and beside another %+v", alone, first[1])
	}
	s.Seed++
	if other := compare(t, s, "consensus"); other[0].Seconds == first[0].Seconds {
		t.Error("another seed gave the same contests")
	}
}

func TestPruningSeesOnlyRecordedConfidence(t *testing.T) {
	// Seven attempts take 360 s, and 348 s is all they get, unless two are pruned.
	s := setupOf(t, 1, alike(7, 40_000))
	known := confidence.Summary{Known: true, Entropy: 1}
	for name, test := range map[string]struct {
		trace []sample
		score float64
	}{
		"a mean that is known only at the end": {nil, 0},
		"a sample from after the deadline":     {[]sample{{39_990, known}}, 0},
		"a sample from along the way":          {[]sample{{2048, known}}, 1},
	} {
		for i := range s.Pool.Problems[0].Attempts[""] {
			a := &s.Pool.Problems[0].Attempts[""][i]
			a.Confidence, a.trace = known, test.trace
		}
		if row := compare(t, s, "consensus", "problems=1", "limit=352s")[0]; row.Score != test.score {
			t.Errorf("%s: scored %v, want %v", name, row.Score, test.score)
		}
	}
}

func TestAdaptiveHoldsUpWhereLengthSaysNothing(t *testing.T) {
	s := setupOf(t, 150, madeUp(16_000)...)
	for limit, lead := range map[string]float64{"1h": 3, "2.5h": -0.7, "5h": 0.8, "10h": 1.5} {
		rows := compare(t, s, "entropy,consensus,adaptive", "limit="+limit)
		usable, _ := time.ParseDuration(limit)
		if gain := rows[2].Score - max(rows[0].Score, rows[1].Score); gain < lead || rows[2].Seconds > usable.Seconds()*59/60+0.001 {
			t.Errorf("%s: a gain of %.2f in %.0f s, want %v", limit, gain, rows[2].Seconds, lead)
		}
	}
}

// doomed returns 100 problems whose attempts take about so many tokens, and go wrong if they take more.
func doomed(typical float64) []string {
	random := rand.New(rand.NewPCG(2, 2))
	lines := make([]string, 100)
	for i := range lines {
		length := typical * math.Exp(0.5*random.NormFloat64())
		var pairs []any
		for k := range 20 {
			tokens, answer := length*math.Exp(0.3*random.NormFloat64()), 7
			if random.Float64() > 0.75 || tokens > 1.06*typical {
				answer = 10 + k%4
			}
			pairs = append(pairs, answer, int(tokens))
		}
		lines[i] = lineOf(fmt.Sprint(i), pairs...)
	}
	return lines
}

func TestAdaptiveKeepsUpWhereLongAttemptsAreDoomed(t *testing.T) {
	for typical, limit := range map[float64]string{52_000: "limit=5h", 20_000: "limit=2h"} {
		s := setupOf(t, 60, doomed(typical)...)
		got := compare(t, s, "adaptive", limit)[0].Score
		firstOfFour := compare(t, s, "consensus", limit, "policy.stop=quorum", "policy.quorum=1", "policy.attempts=4", "engine.context=65536")[0]
		for _, row := range append(compare(t, s, "entropy,consensus", limit, "engine.context=65536"), firstOfFour) {
			if got < row.Score-1 {
				t.Errorf("at %v tokens adaptive scores %.1f, and %s %.1f", typical, got, row.Profile, row.Score)
			}
		}
	}
}

func TestASetupThatCannotBePlayedIsRefused(t *testing.T) {
	for flag, spoil := range map[string]func(*Setup){
		"--contests":  func(s *Setup) { s.Contests = 0 },
		"--startup":   func(s *Setup) { s.Startup = -1 },
		"--kv-tokens": func(s *Setup) { s.Engine.KVTokens = 100 },
	} {
		s := setupOf(t, 1, alike(7, 1))
		spoil(&s)
		if _, err := s.Compare(t.Context(), profilesOf(t, "entropy")...); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func BenchmarkContest(b *testing.B) {
	for _, name := range []string{"entropy", "consensus", "adaptive"} {
		b.Run(name, func(b *testing.B) {
			s := setupOf(b, 1, madeUp(8000)...)
			profile := profilesOf(b, name)[0]
			s.Engine = s.Engine.serving(profile)
			p, outcome, number := s.player(profile), s.newTally(), 0
			for b.Loop() {
				number++
				s.contest(p, number, &outcome)
			}
		})
	}
}
