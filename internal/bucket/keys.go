package bucket

// A view's keys are read as forms of x, and solved for the first instant of the bucket.
//
//	keys:  YEAR(x) AS y, MONTH(x) AS m          DATE_FORMAT(x, '%Y-%m') AS k
//	start: January 1 of y, plus m - 1 months    CAST(CONCAT(k, '-01') AS DATE)
//
// MONTH(x) alone gives a position in a year that no key names, so it is no bucket.

import (
	"slices"

	"github.com/starfold/starfold/internal/query"
)

// clue is a whole number or an instant that a view's keys give, and how it depends on x.
type clue struct {
	value
	expr  query.Expr // over the stored keys
	needs Span
}

// Find returns the ways in which keys bucket dates and times. stored holds the column of each key.
func Find(keys, stored []query.Expr) []Bucket {
	var buckets []Bucket
	for _, x := range subjects(keys) {
		isX := func(e query.Expr) bool { return query.Equal(e, x) }
		var clues []clue
		for i, key := range keys {
			if !isX(key) && readsOnly(key, isX) {
				r := newReader(x.Type(), isX, true)
				clues = append(clues, r.clues(r.read(key), stored[i])...)
			}
		}
		buckets = append(buckets, solve(x, clues)...)
	}
	return buckets
}

// subjects returns what keys may bucket: the dated expressions in them that are not worked out from one other.
func subjects(keys []query.Expr) []query.Expr {
	var found []query.Expr
	var visit func(e query.Expr) bool
	visit = func(e query.Expr) (hasSubject bool) {
		for _, child := range query.Children(e) {
			hasSubject = visit(child) || hasSubject
		}
		if !e.Type().IsDated() || hasSubject && !isOwnSubject(e) || len(query.Columns(e)) == 0 {
			return hasSubject
		}
		if query.IndexOf(found, e) < 0 {
			found = append(found, e)
		}
		return true
	}
	for _, key := range keys {
		visit(key)
	}
	return found
}

func isOwnSubject(e query.Expr) bool {
	call, ok := e.(*query.Call)
	return ok && (Unshifted(e) != e || slices.Contains([]string{query.FuncCoalesce, query.FuncCase, "greatest", "least"}, call.Func))
}

// Unshifted returns e without its changes of time zone, each of which moves it by less than two days.
func Unshifted(e query.Expr) query.Expr {
	if call, ok := e.(*query.Call); ok && (call.Func == query.FuncFromUTC || call.Func == "convert_tz") {
		inner := call.Args[0]
		if cast, ok := inner.(*query.Call); ok && cast.Func == query.FuncCast && cast.Args[0].Type().IsDated() {
			inner = cast.Args[0]
		}
		return Unshifted(inner)
	}
	return e
}

// readsOnly reports whether e is a function of x and of nothing else.
func readsOnly(e query.Expr, isX func(query.Expr) bool) bool {
	found, other := false, false
	query.Walk(e, func(e query.Expr) bool {
		if other || isX(e) {
			found = true
			return false
		}
		switch e.(type) {
		case *query.Literal, *query.Call:
		default:
			other = true
		}
		return true
	})
	return found && !other
}

func (r *reader) clues(v value, key query.Expr) []clue {
	switch t := key.Type(); {
	case t.IsDated():
		return []clue{{v, key, r.needs}}
	case isWhole(t):
		return unpack(clue{v, key, r.needs})
	case v.text == nil:
		return nil
	}
	var clues []clue
	for _, ending := range []string{"", "-01"} {
		if at, ok := r.parseDate(textOf(append(slices.Clone(v.text), piece{literal: ending})...).text); ok {
			text, t := key, query.Type{Kind: query.KindDatetime}
			if ending != "" {
				text = apply("concat", key, query.Text(ending))
			}
			if !hasClock(v.text) {
				t.Kind = query.KindDate
			}
			clues = append(clues, clue{at, query.Cast(text, t), r.needs})
		}
	}
	position := int64(1)
	for i, p := range v.text {
		if p.number != nil && p.width == 0 && i < len(v.text)-1 {
			break
		}
		if p.number != nil {
			digits := apply("substring", key, query.Int(position), query.Int(int64(p.width)))
			if p.width == 0 {
				digits = apply("substring", key, query.Int(position))
			}
			clues = append(clues, clue{*p.number, query.Cast(digits, query.BigInt()), r.needs})
		}
		position += int64(p.width + len([]rune(p.literal)))
	}
	return clues
}

// unpack splits a number such as 202403 into its fields.
func unpack(c clue) []clue {
	split := func(high, low form, radix int64) []clue {
		whole := query.Cast(c.expr, query.BigInt())
		rest := clue{bounded(high, 0, c.most), apply("div", whole, query.Int(radix)), c.needs}
		return append(unpack(rest), clue{unbounded(low), apply("mod", whole, query.Int(radix)), c.needs})
	}
	if year, number, ok := splitWeekLabel(c.form); ok {
		return split(year.form, number.form, 100)
	}
	for _, inner := range c.terms {
		for _, outer := range c.terms {
			place, ok := position(inner.grain, outer.grain)
			if !ok || inner.kind != index || inner.times != 1 || c.least < 0 {
				continue
			}
			high, radix := c.plus(-1, place), int64(0)
			for _, t := range high.terms {
				radix = gcd(radix, t.times)
			}
			// The lowest field is what remains of a division by the radix, if it is always less than that.
			places := outer.grain.longest() / inner.grain.longest()
			if len(high.terms) > 0 && radix > 1 && floorMod(high.constant, radix)+places <= radix {
				return split(high.div(radix), place.add(floorMod(high.constant, radix)), radix)
			}
		}
	}
	return []clue{c}
}

// position counts, from zero, the buckets of inner since the start of the bucket of outer.
func position(inner, outer grain) (form, bool) {
	switch {
	case inner.kind < fixed || outer.kind < fixed || inner == outer || !inner.refines(outer):
		return form{}, false
	case inner.kind == outer.kind:
		return indexOf(inner).plus(-outer.size/inner.size, indexOf(outer)).add((inner.phase - outer.phase) / inner.size), true
	}
	first := atom{kind: firstDay, grain: outer}.form()
	return indexOf(inner).plus(-day/inner.size, first).add((inner.phase + outer.shift) / inner.size), true
}

// solve finds the buckets that clues name outright, and then the finer ones whose positions in those they give.
func solve(x query.Expr, clues []clue) []Bucket {
	var buckets []Bucket
	add := func(g grain, local query.Expr, shift int64, needs Span, key *clue) {
		if g.floor(firstInstant) < firstInstant {
			needs.From = max(needs.From, g.ceil(firstInstant))
		}
		if !slices.ContainsFunc(buckets, func(b Bucket) bool { return b.grain == g && b.needs.contains(needs) }) {
			buckets = append(buckets, Bucket{Of: x, grain: g, local: local, shift: shift, needs: needs, key: key})
		}
	}
	for i, c := range clues {
		if local, shift := c.start(); local != nil {
			add(c.terms[0].grain, local, shift, c.needs, &clues[i])
		}
		for _, number := range clues {
			if local := weekStart(c, number); local != nil {
				_, shift := c.terms[0].weekMode()
				add(c.terms[0].grain, local, shift, c.needs.intersect(number.needs), nil)
			}
		}
	}
	for i := 0; i < len(buckets); i++ {
		outer := buckets[i]
		for _, c := range clues {
			for _, t := range c.terms {
				place, ok := position(t.grain, outer.grain)
				if rest := c.plus(-t.times, place); ok && t.kind == index && rest.isConstant() && isWhole(c.expr.Type()) {
					local := advance(outer.local, undo(c.expr, t.times, rest.constant), t.grain)
					add(t.grain, local, outer.shift, outer.needs.intersect(c.needs), nil)
				}
			}
		}
	}
	return buckets
}

// start returns, if the clue names a bucket by itself, an instant that is shift later than the bucket's first.
func (c clue) start() (local query.Expr, shift int64) {
	t, ok := c.rising()
	g := t.grain
	switch dated := c.expr.Type().IsDated(); {
	case !ok:
	case dated && t.kind == index && g.kind == fixed && t.times == g.size:
		return c.expr, c.constant - g.phase
	case dated && t.kind == firstDay && t.times == day:
		if t.detail == 0 {
			return later(c.expr, -c.constant), g.shift
		}
		// From the last day of the year 9999 the way back does not lead through the next month.
		first := later(c.expr, -floorMod(c.constant, day))
		if days := floorDiv(c.constant, day); days >= -28 && days < 28 {
			first = apply("date_sub", first, undo(apply("day", first), 1, 1), query.Text("DAY"))
			return apply("date_sub", first, query.Int(t.detail+floorDiv(days, 28)), query.Text("MONTH")), g.shift
		}
	case !dated && t.kind == index:
		return advance(instant(g.start(g.index(0))+g.shift), undo(c.expr, t.times, c.constant+t.times*g.index(0)), g), g.shift
	}
	return nil, 0
}

// weekStart returns the first day of the week whose year and number two clues give, or nil.
func weekStart(year, number clue) query.Expr {
	if _, _, ok := splitWeekLabel(number.plus(100, year.form)); !ok || len(year.terms) != 1 || year.terms[0].kind != weekYear ||
		year.terms[0].times != 1 || year.constant != 0 || !isWhole(year.expr.Type()) || !isWhole(number.expr.Type()) {
		return nil
	}
	// Week 1 is the one that holds January 4, or January 7.
	mode, _ := year.terms[0].weekMode()
	inFirst := 6 * day
	if (mode&fromMonday != 0) != (mode&otherWeekOne != 0) {
		inFirst = 3 * day
	}
	anchor := apply("date_add", instant(inFirst), undo(year.expr, 1, 1970), query.Text("YEAR"))
	back := apply("weekday", anchor)
	if mode&fromMonday == 0 {
		back = undo(apply("dayofweek", anchor), 1, 1)
	}
	days := apply(query.FuncSubtract, apply(query.FuncMultiply, undo(number.expr, 1, 1), query.Int(7)), back)
	return apply("date_add", anchor, days, query.Text("DAY"))
}
