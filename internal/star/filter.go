package star

// A filtered view serves a query whose filter implies its own. The rest of the query's filter picks groups.
//
//	view:   SELECT shop, SUM(x) FROM sales WHERE qty > 4 AND shop < 9 GROUP BY shop
//	before: SELECT SUM(x) FROM sales WHERE qty >= 5 AND (shop = 3 OR qty = 0)
//	after:  SELECT SUM(sum_x) FROM view WHERE shop = 3

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// applyFilter checks that the view has kept every row that the target wants, and filters out the other groups.
func (c *Cover) applyFilter() *Refusal {
	proofs := &filterProofs{Cover: c}
	if refusal := proofs.checkKept(); refusal != nil {
		return refusal
	}
	kept := c.Summary.Star.Filter
	var applied, left []query.Expr
	for _, t := range c.target.Filter {
		if c.find(kept, t) >= 0 {
			continue
		}
		joined := len(c.joins)
		condition, refusal := c.Express(t)
		switch {
		case refusal != nil:
			left = append(left, t)
		case len(c.joins) > joined && len(kept) > 0 && proofs.simplify(proofs.stored(nil), t, isTrue).isAlways():
			c.joins = c.joins[:joined]
		default:
			c.filter, applied = append(c.filter, condition), append(applied, t)
		}
	}
	if len(left) == 0 {
		return nil
	}
	given := proofs.stored(applied)
	var uneven []query.Expr
	var first *Refusal
	for _, t := range left {
		rest := proofs.simplify(given, t, isTrue)
		if rest.isAlways() {
			continue
		}
		condition, refusal := c.Express(rest.condition())
		if refusal != nil {
			uneven, first = append(uneven, t), cmp.Or(first, refusal)
			continue
		}
		c.filter = append(c.filter, condition)
	}
	if first != nil && !c.cutEnds(uneven) {
		return first
	}
	return nil
}

// filterProofs makes its prover when it is first needed, which for most views is never.
type filterProofs struct {
	*Cover
	made *prover
}

func (f *filterProofs) prover() *prover {
	if f.made == nil {
		f.made = &prover{search: search{steps: baseSteps}, names: f.namespace(), subjects: subjects{simple: map[subjectKey]int{}}}
		f.made.allow(f.target.Filter)
		f.made.allow(f.Summary.Star.Filter)
	}
	return f.made
}

// passes returns the claim that a row passes conditions.
func (f *filterProofs) passes(conditions []query.Expr, rename func(query.Expr) query.Expr) *formula {
	return connect(allOf, lo.Map(conditions, func(e query.Expr, _ int) *formula { return f.prover().when(rename(e), isTrue) })...)
}

func (f *filterProofs) checkKept() *Refusal {
	var given *formula
	for _, v := range f.Summary.Star.Filter {
		if slices.ContainsFunc(f.target.Filter, func(t query.Expr) bool { return f.same(t, v) }) {
			continue
		}
		p := f.prover()
		if given == nil {
			given = f.passes(f.target.Filter, p.names.ofTarget)
		}
		if !p.ensures(given, p.names.ofView(v), isTrue) {
			return &Refusal{Reason: "the query's filter does not imply its own", Expr: v, obstacle: viewFilter, cover: f.Cover}
		}
	}
	return nil
}

// stored returns what is known of the view's rows in the groups that pass the target's applied conditions.
func (f *filterProofs) stored(applied []query.Expr) *formula {
	view, names := f.Summary.Star, f.prover().names
	// A part of an unmatched composite key is NULL where its twin is not, so a condition that was applied to the one
	// says nothing of the other.
	if slices.ContainsFunc(view.Roles, func(role Role) bool { return len(role.Key) > 1 && !view.has(role.Scan.ID) }) {
		applied = nil
	}
	return connect(allOf, f.passes(view.Filter, names.ofView), f.passes(applied, names.ofTarget))
}

// remainder is what is left to test of a condition: an expression, or nothing because the outcome is known.
type remainder struct {
	test  query.Expr
	holds bool
}

func (r remainder) isAlways() bool { return r.test == nil && r.holds }

func (r remainder) condition() query.Expr {
	if r.test != nil {
		return r.test
	}
	return query.Int(lo.Ternary[int64](r.holds, 1, 0))
}

// simplify returns a test that is TRUE, in a row that satisfies given, exactly when the target's e is as wanted:
// TRUE or FALSE.
func (f *filterProofs) simplify(given *formula, e query.Expr, wanted truths) remainder {
	p := f.prover()
	if p.steps >= 0 {
		switch named := p.names.ofTarget(e); {
		case p.ensures(given, named, wanted):
			return remainder{holds: true}
		case p.ensures(given, named, anyTruth&^wanted):
			return remainder{}
		}
	}
	call, _ := e.(*query.Call)
	switch {
	case call != nil && call.Func == query.FuncNot:
		return f.simplify(given, call.Args[0], wanted.negated())
	case call != nil && (call.Func == query.FuncAnd || call.Func == query.FuncOr):
		return f.simplifyOperands(given, call, wanted)
	case wanted == isFalse:
		return remainder{test: negation(e)}
	}
	return remainder{test: e}
}

func (f *filterProofs) simplifyOperands(given *formula, call *query.Call, wanted truths) remainder {
	needsAll := (call.Func == query.FuncAnd) == (wanted == isTrue)
	var tests []query.Expr
	for _, operand := range call.Args {
		switch rest := f.simplify(given, operand, wanted); {
		case rest.test != nil:
			tests = append(tests, rest.test)
		case rest.holds != needsAll:
			return rest
		}
	}
	switch len(tests) {
	case 0:
		return remainder{holds: needsAll}
	case 1:
		return remainder{test: tests[0]}
	}
	return remainder{test: &query.Call{Func: lo.Ternary(needsAll, query.FuncAnd, query.FuncOr), Args: tests, T: query.Boolean()}}
}
