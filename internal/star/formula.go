package star

import "slices"

// formula is a claim about a row that is either true or false: that a subject's value is in a set, or that all or any
// of several claims hold. SQL's third truth value is spelt out in the sets.
type formula struct {
	kind    formulaKind
	parts   []*formula
	subject int
	values  valueSet
}

type formulaKind uint8

const (
	isIn formulaKind = iota
	allOf
	anyOf
)

func constant(holds bool) *formula {
	if holds {
		return &formula{kind: allOf}
	}
	return &formula{kind: anyOf}
}

// connect joins claims, making one of those that have the same subject.
func connect(kind formulaKind, parts ...*formula) *formula {
	var flat, others []*formula
	for _, part := range parts {
		switch {
		case part.kind == kind:
			flat = append(flat, part.parts...)
		case part.kind != isIn && len(part.parts) == 0:
			return part
		default:
			flat = append(flat, part)
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	merge := valueSet.intersect
	if kind == anyOf {
		merge = valueSet.union
	}
	joined := &formula{kind: kind}
	sets := map[int][]valueSet{}
	for _, part := range flat {
		if part.kind != isIn {
			others = append(others, part)
			continue
		}
		if sets[part.subject] == nil {
			joined.parts = append(joined.parts, &formula{subject: part.subject})
		}
		sets[part.subject] = append(sets[part.subject], part.values)
	}
	for _, part := range joined.parts {
		part.values = combine(sets[part.subject], merge)
	}
	if joined.parts = append(joined.parts, others...); len(joined.parts) == 1 {
		return joined.parts[0]
	}
	return joined
}

// search looks for a row that satisfies some claims. It treats subjects as independent, so it may find a row that
// cannot exist, but it misses none.
type search struct {
	possible []valueSet // for each subject
	steps    int        // left; without any, every claim counts as satisfiable
}

// refutes reports whether no row satisfies all of claims. It leaves possible as it was.
func (s *search) refutes(claims ...*formula) bool {
	var choices, undo []*formula
	defer func() {
		for _, old := range slices.Backward(undo) {
			s.possible[old.subject] = old.values
		}
	}()
	for pending := slices.Clone(claims); len(pending) > 0; {
		claim := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if s.steps--; s.steps < 0 {
			return false
		}
		switch claim.kind {
		case allOf:
			pending = append(pending, claim.parts...)
		case anyOf:
			choices = append(choices, claim)
		default:
			undo = append(undo, &formula{subject: claim.subject, values: s.possible[claim.subject]})
			if s.possible[claim.subject] = s.narrowed(claim.subject, claim.values); s.possible[claim.subject].isEmpty() {
				return true
			}
		}
	}
	return s.refutesChoices(choices)
}

// refutesChoices tries each case of the choice that has the fewest left.
func (s *search) refutesChoices(choices []*formula) bool {
	var open, fewest []*formula
	narrowest := -1
	for _, choice := range choices {
		if s.mustHold(choice) {
			continue
		}
		cases := slices.DeleteFunc(slices.Clone(choice.parts), func(part *formula) bool { return !s.canHold(part) })
		if len(cases) == 0 {
			return true
		}
		if narrowest < 0 || len(cases) < len(fewest) {
			narrowest, fewest = len(open), cases
		}
		open = append(open, choice)
	}
	if narrowest < 0 {
		return false
	}
	for _, open[narrowest] = range fewest {
		if !s.refutes(open...) {
			return false
		}
	}
	return true
}

func (s *search) narrowed(subject int, values valueSet) valueSet {
	both := s.possible[subject].intersect(values)
	s.steps -= 1 + min(len(values.cuts), len(s.possible[subject].cuts)) + len(both.cuts)/cutsCopiedInAStep
	return both
}

const cutsCopiedInAStep = 16

func (s *search) allows(subject int, values valueSet) bool {
	s.steps -= 1 + min(len(values.cuts), len(s.possible[subject].cuts))
	return s.possible[subject].overlaps(values)
}

// canHold errs toward true.
func (s *search) canHold(claim *formula) bool {
	switch {
	case s.steps < 0:
		return true
	case claim.kind == allOf:
		return !slices.ContainsFunc(claim.parts, func(part *formula) bool { return !s.canHold(part) })
	case claim.kind == anyOf:
		return slices.ContainsFunc(claim.parts, s.canHold)
	}
	return s.allows(claim.subject, claim.values)
}

// mustHold errs toward false.
func (s *search) mustHold(claim *formula) bool {
	switch {
	case s.steps < 0:
		return false
	case claim.kind == allOf:
		return !slices.ContainsFunc(claim.parts, func(part *formula) bool { return !s.mustHold(part) })
	case claim.kind == anyOf:
		return slices.ContainsFunc(claim.parts, s.mustHold)
	}
	return !s.allows(claim.subject, claim.values.complement())
}
