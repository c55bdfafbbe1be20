package policy

import "testing"

// staggered returns attempts that ended in the order given, from three quarters of usualTokens upwards.
func staggered(byLength string) []Attempt {
	list := attempts(byLength, usualTokens)
	for i := range list {
		list[i].Tokens += usualTokens * (i - 2) / 8
	}
	return list
}

func TestHasteFollowsWhichAttemptsAgree(t *testing.T) {
	for byLength, doomed := range map[string]bool{"111234": true, "111123": true, "211111": false, "221111": false, "111111": false} {
		var seen Experience
		for range 40 {
			seen.learn(staggered(byLength))
		}
		if doomed && seen.haste < 0.75 || !doomed && seen.haste > 0.25 {
			t.Errorf("%s: haste is %.2f", byLength, seen.haste)
		}
	}
}

func TestDissentSaysMoreTheLaterItComes(t *testing.T) {
	for early, late := range map[string]string{"2111": "1112", "221111": "111122", "234111": "111234"} {
		if a, b := evidenceOf(staggered(early), usualTokens, usualTokens), evidenceOf(staggered(late), usualTokens, usualTokens); a >= b {
			t.Errorf("%s gives %.2f, and %s %.2f", early, a, late, b)
		}
	}
}

func TestWidelyVaryingLengthsAreNotTakenForDoom(t *testing.T) {
	if usual, narrow, wide := hasteOf(0, 1), hasteOf(0, leastSpread), hasteOf(0, 2); narrow != usual || wide > 0.01 {
		t.Errorf("haste is %.2f at the usual spread, %.2f below it and %.2f at twice that", usual, narrow, wide)
	}
}
