package policy

import (
	"math"
	"time"
)

const (
	// usualSlope is a Curve's slope over its base, as seen on an H100. It stands in until several widths have been measured.
	usualSlope = 0.25
	// trust is the variance of crowding at which the measured slope counts as much as the usual one.
	trust = 0.1
	// longestPause is the most silence that counts as slowness. More is an outage, and says nothing of speed.
	longestPause = 10 * time.Second
)

// A Curve gives the time of a decode step by the number of streams. The zero Curve means unknown.
type Curve struct{ base, slope float64 }

// usualCurve has the shape of an H100's.
var usualCurve = Curve{base: 1, slope: usualSlope}

// Step returns the seconds in which each of so many streams gets one token.
func (c Curve) Step(streams float64) float64 { return c.base + c.slope*crowding(streams) }

// crowding returns streams^0.75. The steps reported for gpt-oss-120b lie on a line against it.
func crowding(streams float64) float64 { return math.Sqrt(streams * math.Sqrt(streams)) }

// A Speed fits a Curve to what attempts have generated, tool time included. The zero value is ready.
type Speed struct {
	// Sums over decode steps: of 1, x, x squared, y and xy, where x is the crowding and y the step's seconds.
	n, x, xx, y, xy float64
	pause           time.Duration
}

// Add records that, with this many attempts running, they generated so many tokens in all in the given time.
func (s *Speed) Add(streams float64, tokens int, took time.Duration) {
	if streams <= 0 {
		return
	}
	if tokens <= 0 {
		s.pause = min(s.pause+took, longestPause)
		return
	}
	steps, x, seconds := float64(tokens)/streams, crowding(streams), (max(took, 0) + s.pause).Seconds()
	*s = Speed{n: s.n + steps, x: s.x + steps*x, xx: s.xx + steps*x*x, y: s.y + seconds, xy: s.xy + seconds*x}
}

// Curve returns the least-squares fit, with neither its base nor its slope below 0.
func (s *Speed) Curve() Curve {
	if s.y <= 0 {
		return Curve{}
	}
	x, y := s.x/s.n, s.y/s.n
	variance, covariance := s.xx/s.n-x*x, s.xy/s.n-x*y
	slope := min(max((covariance+trust*usualSlope*y/(1+usualSlope*x))/(variance+trust), 0), y/x)
	return Curve{base: y - slope*x, slope: slope}
}

// fade makes the measurements so far count for less than those to come.
func (s *Speed) fade(keep float64) {
	*s = Speed{n: keep * s.n, x: keep * s.x, xx: keep * s.xx, y: keep * s.y, xy: keep * s.xy}
}
