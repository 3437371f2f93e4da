package star

import (
	"github.com/starfold/starfold/internal/query"
)

// namespace gives one name to the columns of a target and a view that have identical values. A source that only the
// view has gets a negative id. Its expressions are for proofs, and are never run.
type namespace struct {
	// cover has the target without its filter, as proofs also range over rows that fail it.
	cover *Cover
}

func (c *Cover) namespace() *namespace {
	bare, target := *c, *c.target
	bare.target, target.Filter = &target, nil
	return &namespace{cover: &bare}
}

func (n *namespace) ofTarget(e query.Expr) query.Expr {
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		column, ok := e.(*query.Column)
		if !ok {
			return nil
		}
		if twin := n.cover.targetTwin(column); twin != nil {
			return n.ofTarget(twin)
		}
		return column
	})
}

func (n *namespace) ofView(e query.Expr) query.Expr {
	return query.Rewrite(e, func(e query.Expr) query.Expr {
		column, ok := e.(*query.Column)
		if !ok {
			return nil
		}
		if twin := n.cover.viewTwin(column); twin != nil {
			return n.ofView(twin)
		}
		renamed := *column
		renamed.Source = -column.Source
		for _, p := range n.cover.pairs {
			if p.view == column.Source {
				renamed.Source = p.target
				return n.ofTarget(&renamed)
			}
		}
		return &renamed
	})
}

// home returns the star that a column belongs to, and its id there.
func (n *namespace) home(column *query.Column) (*Star, query.SourceID) {
	if column.Source < 0 {
		return n.cover.Summary.Star, -column.Source
	}
	return n.cover.target, column.Source
}

// equalTo returns the column that a join equates with a text key under its own collation, or nil. The two compare
// alike, though their spellings may differ.
func (n *namespace) equalTo(column *query.Column) query.Expr {
	home, id := n.home(column)
	role := home.role(id)
	if role == nil || !home.has(id) || !column.T.IsCollated() {
		return nil
	}
	for i, index := range role.Key {
		_, asIs := uncast(role.keySide(i), keepsOrder).(*query.Column)
		value := uncast(role.valueSide(i), keepsOrder)
		if index != column.Index || !asIs || !value.Type().IsText() || value.Type().Collation != column.T.Collation {
			continue
		}
		if column.Source < 0 {
			return n.ofView(value)
		}
		return n.ofTarget(value)
	}
	return nil
}

func (n *namespace) nullable(e query.Expr) bool {
	return query.Nullable(e, func(column *query.Column) bool {
		home, id := n.home(column)
		own := *column
		own.Source = id
		return !home.has(id) || !home.fills(&own)
	})
}

// subjects numbers the values that claims are about.
type subjects struct {
	simple map[subjectKey]int
	calls  []numberedCall
}

// subjectKey is a column, a constant, or the difference of two subjects.
type subjectKey struct {
	source        query.SourceID
	index         int
	value         query.Value
	kind          query.Kind
	collation     query.Collation
	scale         int
	first, second int
}

type numberedCall struct {
	call    *query.Call
	subject int
}

func (p *prover) subject(e query.Expr) int {
	possible := func() valueSet { return rangeOf(e).withNull(p.names.nullable(e)) }
	switch e := e.(type) {
	case *query.Column:
		return p.numbered(subjectKey{source: e.Source, index: e.Index}, possible)
	case *query.Literal:
		return p.numbered(subjectKey{value: e.Value, kind: e.T.Kind, collation: e.T.Collation, scale: e.T.Scale}, possible)
	case *query.Call:
		for _, known := range p.subjects.calls {
			if p.steps--; p.steps >= 0 && alike(e, known.call, query.Equal) {
				return known.subject
			}
		}
		if query.IsDeterministic(e) && p.steps >= 0 {
			p.subjects.calls = append(p.subjects.calls, numberedCall{e, len(p.possible)})
		}
	}
	p.possible = append(p.possible, possible())
	return len(p.possible) - 1
}

// operand numbers one side of a comparison.
func (p *prover) operand(e query.Expr) int { return p.subject(unwidened(e)) }

func (p *prover) difference(first, second int) int {
	return p.numbered(subjectKey{index: -1, first: first, second: second}, func() valueSet {
		if first == second {
			return pointsOf(point{})
		}
		return allValues()
	})
}

func (p *prover) numbered(key subjectKey, possible func() valueSet) int {
	subject, ok := p.subjects.simple[key]
	if !ok {
		subject = len(p.possible)
		p.subjects.simple[key] = subject
		p.possible = append(p.possible, possible())
	}
	return subject
}
