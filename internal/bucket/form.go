package bucket

import (
	"math"
	"slices"
)

// form is a whole number as a function of an instant x: a constant plus multiples of atoms, each of which has one
// value in each bucket of its grain. A date or a time is its microseconds since 1970.
//
//	MONTH(x)      = index(month) - 12 * index(year) + 1
//	DAYOFMONTH(x) = index(day) - firstDay(month) + 1
//
// So the days cancel in x - INTERVAL DAYOFMONTH(x) - 1 DAY, and the DATE of that depends on the month alone.
// A form is NULL when x is, or when an unknown atom is. So an unknown atom stays, though its multiple be zero.
type form struct {
	terms    []term
	constant int64
	// overflowed says that the numbers are lost. The grains still hold.
	overflowed bool
}

type term struct {
	atom
	times int64
}

type atom struct {
	kind  atomKind
	grain grain
	// detail is the months from the bucket's start to a firstDay, or the WEEK mode of a weekYear or a weekNumber.
	detail int64
}

type atomKind uint8

const (
	unknown    atomKind = iota // any whole number or NULL, and not the same one twice
	index                      // the bucket's number
	firstDay                   // days from 1970 to the start of a calendar bucket, on its shifted clock
	weekYear                   // the year to which a week belongs
	weekNumber                 // a week's number in its year
)

func constant(n int64) form { return form{constant: n} }

func (a atom) form() form { return form{terms: []term{{a, 1}}} }

func indexOf(g grain) form { return atom{kind: index, grain: g}.form() }

// unknownOf is a number of which nothing is known but that forms fix it.
func unknownOf(forms ...form) form {
	var f form
	for _, from := range forms {
		for _, t := range from.terms {
			f.gather(term{atom{grain: t.grain}, 1})
		}
	}
	if len(f.terms) == 0 {
		return atom{}.form()
	}
	return f
}

func (f *form) gather(t term) {
	i := slices.IndexFunc(f.terms, func(u term) bool { return u.atom == t.atom })
	switch {
	case i < 0:
		if t.times != 0 || t.kind == unknown {
			f.terms = append(f.terms, t)
		}
	case t.kind == unknown:
		f.terms[i].times = gcd(f.terms[i].times, t.times)
	case f.terms[i].times == -t.times:
		f.terms = slices.Delete(f.terms, i, i+1)
	default:
		f.terms[i].times += t.times
	}
}

// plus returns f + times * g.
func (f form) plus(times int64, g form) form {
	sum := form{terms: append(make([]term, 0, len(f.terms)+len(g.terms)), f.terms...), constant: f.constant + times*g.constant}
	if f.overflowed || g.overflowed || f.magnitude()+math.Abs(float64(times))*g.magnitude() > 4e18 {
		sum = unknownOf(f, g)
		sum.overflowed = true
		return sum
	}
	for _, t := range g.terms {
		sum.gather(term{t.atom, t.times * times})
	}
	return sum
}

func (f form) times(n int64) form { return form{}.plus(n, f) }

func (f form) add(n int64) form { return f.plus(n, constant(1)) }

// magnitude bounds the form's known part over all instants.
func (f form) magnitude() float64 {
	total := math.Abs(float64(f.constant))
	for _, t := range f.terms {
		most := 1.0
		switch {
		case t.kind == index:
			most += float64(lastInstant / t.grain.longest() * 2)
		case t.kind != unknown:
			most += float64(lastInstant / day * 2)
		}
		total += most * math.Abs(float64(t.times))
	}
	return total
}

// div returns the floor of f / n, for a positive n.
func (f form) div(n int64) form {
	whole, rest := form{overflowed: f.overflowed}, constant(f.constant)
	for _, t := range f.terms {
		if t.times%n == 0 {
			whole.terms = append(whole.terms, term{t.atom, t.times / n})
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	if len(rest.terms) == 0 {
		whole.constant = floorDiv(f.constant, n)
		return whole
	}
	if t, ok := rest.rising(); ok && t.kind == index && n%t.times == 0 && n/t.times < lastInstant/t.grain.longest() {
		return whole.plus(1, coarsen(t.grain, floorDiv(f.constant, t.times), n/t.times))
	}
	// Dividing in two steps can still coarsen the finest term.
	finest := slices.MinFunc(rest.terms, func(a, b term) int { return int(max(a.times, -a.times) - max(b.times, -b.times)) })
	step := n
	for _, t := range rest.terms {
		if t != finest {
			step = gcd(step, t.times)
		}
	}
	if step < n {
		rest = rest.div(step)
	}
	return whole.plus(1, unknownOf(rest))
}

// coarsen returns the floor of (index(g) + offset) / n.
func coarsen(g grain, offset, n int64) form {
	phase := g.phase - floorMod(offset, n)*g.size
	g.size *= n
	g.phase = floorMod(phase, g.size)
	return indexOf(g).add(floorDiv(offset, n) - floorDiv(phase, g.size))
}

func (f form) mod(n int64) form { return f.plus(-n, f.div(n)) }

func (f form) isConstant() bool { return len(f.terms) == 0 && !f.overflowed }

func (f form) equal(g form) bool { return f.constant == g.constant && f.plus(-1, g).isConstant() }

// rising returns the only term of a form that grows from each bucket to the next.
func (f form) rising() (term, bool) {
	if len(f.terms) != 1 {
		return term{}, false
	}
	t := f.terms[0]
	return t, t.times > 0 && (t.kind == index || t.kind == firstDay)
}

// at evaluates a rising form.
func (f form) at(x int64) int64 {
	t := f.terms[0]
	n := t.grain.index(x)
	if t.kind == firstDay {
		n = monthStart(t.grain.phase+n*t.grain.size+t.detail) / day
	}
	return f.constant + t.times*n
}

// reaches returns the first instant at which a rising form is at least n, or the one after the last.
func (f form) reaches(n int64) int64 {
	low, high := firstInstant, lastInstant+1
	if f.at(low) >= n {
		return low
	}
	if f.at(lastInstant) < n {
		return high
	}
	g := f.terms[0].grain
	for low, high = g.index(low)+1, g.index(lastInstant); low < high; {
		if middle := low + (high-low)/2; f.at(g.start(middle)) >= n {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return g.start(low)
}

// monthOfDay turns days since 1970 into months since the year 0.
func monthOfDay(days form) form {
	const shortestMonth = 28
	t, ok := days.rising()
	switch c := days.constant; {
	case max(c, -c) > lastInstant/day:
	case days.isConstant():
		return constant(monthAt(c * day))
	case !ok || t.times != 1:
	case t.kind == index && t.grain.kind == fixed && t.grain.size == day:
		return indexOf(grain{kind: calendar, size: 1, shift: c*day - t.grain.phase})
	case t.kind == firstDay && c >= -shortestMonth && c < shortestMonth:
		return indexOf(t.grain).times(t.grain.size).add(t.grain.phase + t.detail + floorDiv(c, shortestMonth))
	}
	return unknownOf(days)
}

// firstDayOf turns months since the year 0 into days since 1970.
func firstDayOf(months form) form {
	t, ok := months.rising()
	switch c := months.constant; {
	case max(c, -c) > monthAt(lastInstant):
	case months.isConstant():
		return constant(monthStart(c) / day)
	case ok && t.kind == index && t.grain.kind == calendar && t.times == t.grain.size:
		return atom{kind: firstDay, grain: t.grain, detail: c - t.grain.phase}.form()
	}
	return unknownOf(months)
}
