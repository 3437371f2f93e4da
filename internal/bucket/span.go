package bucket

import "github.com/starfold/starfold/internal/query"

// Span is the instants from From to To, both included, in microseconds since 1970.
type Span struct{ From, To int64 }

// AllTime holds every date and time.
func AllTime() Span { return Span{firstInstant, lastInstant} }

// Ordinary returns the dates between which no function is irregular. Only values outside them widen an Extent.
func Ordinary() (from, to query.Value) {
	return query.Value{Text: "1972-01-01"}, query.Value{Text: "2038-01-01"}
}

// Extent returns a span that holds the ordinary dates and the given ones, NULL apart.
func Extent(least, most query.Value) Span {
	from, to := Ordinary()
	if least.Null {
		least = from
	}
	if most.Null {
		most = to
	}
	first, firstOK := parseInstant(least.Text)
	last, lastOK := parseInstant(most.Text)
	if !firstOK || !lastOK {
		return AllTime()
	}
	return Span{first, last}
}

// Shifted returns a span that holds the values of x, given that s holds those of Unshifted(x).
func (s Span) Shifted(x query.Expr) Span {
	for inner := Unshifted(x); x != inner; x = query.Children(x)[0] {
		s = Span{s.From - 2*day, s.To + 2*day}.intersect(AllTime())
	}
	return s
}

func (s Span) intersect(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

func (s Span) contains(other Span) bool { return s.From <= other.From && other.To <= s.To }
