package star

// One condition implies another if no row makes the first TRUE and the second FALSE or NULL.
//
//	given:  qty BETWEEN 5 AND 9 AND kind IN ('a', 'B')
//	goal:   qty > 4 AND (kind <> 'c' OR kind IS NULL)
//	search: qty in [5, 10) and kind in {A, B} and (qty in (.., 5) + NULL or kind in {C}), which no row satisfies

import (
	"slices"

	"github.com/samber/lo"

	"github.com/starfold/starfold/internal/query"
)

// The work of all the proofs about one view is linear in the size of the conditions. Past that, nothing is proved.
const (
	baseSteps    = 4000
	stepsPerNode = 64
)

// truths is a set of SQL's truth values.
type truths uint8

const (
	isTrue truths = 1 << iota
	isFalse
	isUnknown
	anyTruth = isTrue | isFalse | isUnknown
)

func (t truths) negated() truths { return t&isUnknown | t&isTrue<<1 | t&isFalse>>1 }

// prover reasons about rows that have the joins of both a target and a view.
type prover struct {
	search
	names    *namespace
	subjects subjects
}

// allow adds to the work that may be done, for the size of conditions.
func (p *prover) allow(conditions []query.Expr) {
	for _, condition := range conditions {
		query.Walk(condition, func(query.Expr) bool {
			p.steps += stepsPerNode
			return true
		})
	}
}

// ensures reports whether a condition has one of the wanted truth values in each row that satisfies given.
func (p *prover) ensures(given *formula, condition query.Expr, wanted truths) bool {
	return p.refutes(given, p.when(condition, anyTruth&^wanted))
}

// when returns the claim that e has one of the wanted truth values. Out of steps, it claims nothing.
func (p *prover) when(e query.Expr, wanted truths) *formula {
	if p.steps--; p.steps < 0 || wanted == anyTruth || wanted == 0 {
		return constant(wanted != 0)
	}
	if literal, ok := e.(*query.Literal); ok && literal.Null {
		return constant(wanted&isUnknown != 0)
	}
	call, ok := e.(*query.Call)
	if !ok || !isLogical(call) {
		if t := e.Type(); !t.IsExact() && !isPlainDouble(t) || hidesDigits(e) {
			// Its truth is a subject of its own.
			e = &query.Call{Func: "truth", Args: []query.Expr{e}, T: query.Boolean()}
		}
		return p.among(e, valuesFor(wanted, pointsOf(point{}).complement()))
	}
	switch call.Func {
	case query.FuncNot:
		return p.when(call.Args[0], wanted.negated())
	case query.FuncAnd:
		return p.whenAll(call.Args, wanted, p.when)
	case query.FuncOr:
		return p.whenAny(call.Args, wanted, p.when)
	case "istrue":
		return p.when(call.Args[0], testedFor(isTrue, wanted))
	case "isfalse":
		return p.when(call.Args[0], testedFor(isFalse, wanted))
	case query.FuncIsNull:
		return p.among(call.Args[0], valueSet{low: wanted&isFalse != 0, null: wanted&isTrue != 0})
	case query.FuncIn:
		return p.whenListed(call.Args[0], call.Args[1:], wanted)
	case query.FuncNullSafe:
		return p.whenIdentical(call.Args[0], call.Args[1], wanted)
	}
	return p.whenCompared(call.Func, call.Args[0], call.Args[1], wanted)
}

// isLogical reports whether a call is one of the conditions that the prover takes apart. Each gives 1, 0 or NULL.
func isLogical(call *query.Call) bool {
	switch call.Func {
	case query.FuncNot, query.FuncAnd, query.FuncOr, "istrue", "isfalse", query.FuncIsNull:
		return true
	}
	return isComparison(call.Func)
}

func isComparison(operator string) bool {
	return opposite(operator) != "" || operator == query.FuncNullSafe || operator == query.FuncIn
}

// testedFor returns the truth values of x for which "x IS tested" has a wanted one.
func testedFor(tested, wanted truths) truths {
	return lo.Ternary(wanted&isTrue != 0, tested, 0) | lo.Ternary(wanted&isFalse != 0, anyTruth&^tested, 0)
}

// valuesFor returns the values for which a test has a wanted truth value, if it is TRUE of passing and NULL of NULL.
func valuesFor(wanted truths, passing valueSet) valueSet {
	switch wanted &^ isUnknown {
	case isTrue:
	case isFalse:
		passing = passing.complement()
	default:
		passing = valueSet{low: wanted&isTrue != 0}
	}
	return passing.withNull(wanted&isUnknown != 0)
}

// whenAll is when for the AND of operands.
func (p *prover) whenAll(operands []query.Expr, wanted truths, when func(query.Expr, truths) *formula) *formula {
	switch wanted {
	case isUnknown:
		return connect(allOf, p.whenAll(operands, isTrue|isUnknown, when), p.whenAll(operands, isFalse|isUnknown, when))
	case isTrue | isFalse:
		return connect(anyOf, p.whenAll(operands, isTrue, when), p.whenAll(operands, isFalse, when))
	}
	parts := lo.Map(operands, func(operand query.Expr, _ int) *formula { return when(operand, wanted) })
	return connect(lo.Ternary(wanted&isTrue != 0, allOf, anyOf), parts...)
}

func (p *prover) whenAny(operands []query.Expr, wanted truths, when func(query.Expr, truths) *formula) *formula {
	return p.whenAll(operands, wanted.negated(), func(e query.Expr, t truths) *formula { return when(e, t.negated()) })
}

// whenListed makes one set of the constants in an IN list, which stands in the OR as a nil item.
func (p *prover) whenListed(value query.Expr, list []query.Expr, wanted truths) *formula {
	var points []point
	items := []query.Expr{nil}
	for _, item := range list {
		if at, ok := placeOf(item, value); ok {
			points = append(points, at)
		} else {
			items = append(items, item)
		}
	}
	if p.steps -= len(list); len(points) == 0 {
		items = items[1:]
	}
	return p.whenAny(items, wanted, func(item query.Expr, wanted truths) *formula {
		if item == nil {
			return p.among(value, valuesFor(wanted, pointsOf(points...)))
		}
		return p.whenCompared(query.FuncEqual, value, item, wanted)
	})
}

func (p *prover) whenIdentical(a, b query.Expr, wanted truths) *formula {
	var cases []*formula
	if wanted&isTrue != 0 {
		cases = append(cases, p.whenCompared(query.FuncEqual, a, b, isTrue),
			connect(allOf, p.among(a, onlyNull()), p.among(b, onlyNull())))
	}
	if wanted&isFalse != 0 {
		cases = append(cases, p.whenCompared(query.FuncEqual, a, b, isFalse),
			connect(allOf, p.among(a, onlyNull()), p.among(b, allValues())),
			connect(allOf, p.among(a, allValues()), p.among(b, onlyNull())))
	}
	return connect(anyOf, cases...)
}

func (p *prover) whenCompared(operator string, a, b query.Expr, wanted truths) *formula {
	if _, ok := a.(*query.Literal); ok {
		operator, a, b = mirror(operator), b, a
	}
	if at, ok := placeOf(b, a); ok && (mirror(operator) == operator || canBound(b.(*query.Literal))) {
		return p.among(a, valuesFor(wanted, passing(operator, at)))
	}
	// The subject is the sign of their difference.
	first, second := p.operand(a), p.operand(b)
	if first > second {
		operator, first, second = mirror(operator), second, first
	}
	signs := &formula{subject: p.difference(first, second), values: valuesFor(wanted&^isUnknown, passing(operator, point{}))}
	known := connect(allOf, signs, p.among(a, allValues()), p.among(b, allValues()))
	if wanted&isUnknown == 0 {
		return known
	}
	return connect(anyOf, known, p.among(a, onlyNull()), p.among(b, onlyNull()))
}

// placeOf returns the point of a constant that is compared with value.
func placeOf(e, value query.Expr) (point, bool) {
	if literal, ok := e.(*query.Literal); ok && !literal.Null && !hidesDigits(value) {
		return pointOf(literal, value.Type())
	}
	return point{}, false
}

// passing returns the values x for which "x operator at" is TRUE.
func passing(operator string, at point) valueSet {
	switch operator {
	case query.FuncEqual:
		return pointsOf(at)
	case query.FuncNotEqual:
		return pointsOf(at).complement()
	}
	return valueSet{
		low:  operator == query.FuncLess || operator == query.FuncLessEqual,
		cuts: []cut{{point: at, after: operator == query.FuncLessEqual || operator == query.FuncGreater}},
	}
}

// among returns the claim that e's value is one of values.
func (p *prover) among(e query.Expr, values valueSet) *formula {
	if values.isEmpty() || values.complement().isEmpty() {
		return constant(values.null)
	}
	if step, ok := stepOf(e); ok {
		values = values.onSteps(step)
	}
	switch e := e.(type) {
	case *query.Literal:
		if e.Null || len(values.cuts) == 0 {
			return constant(lo.Ternary(e.Null, values.null, values.low))
		}
		if at, ok := pointOf(e, e.T); ok {
			_, in := values.above(cut{point: at})
			return constant(in)
		}
	case *query.Column:
		if equal := p.names.equalTo(e); equal != nil {
			return p.among(equal, values)
		}
	case *query.Call:
		if claim := p.amongOperand(e, values); claim != nil {
			return claim
		}
	}
	claims := []*formula{{subject: p.subject(e), values: values}}
	if _, isCall := e.(*query.Call); isCall && !values.null {
		for _, column := range query.Columns(e) {
			if p.steps--; p.steps >= 0 && turnsNull(e, func(c *query.Column) bool { return query.Equal(c, column) }) {
				claims = append(claims, p.among(column, allValues()))
			}
		}
	}
	return connect(allOf, claims...)
}

// amongOperand turns a claim about a call into one about its operand, or returns nil.
func (p *prover) amongOperand(call *query.Call, values valueSet) *formula {
	if isLogical(call) {
		return p.when(call, lo.Ternary(values.holds(1), isTrue, 0)|lo.Ternary(values.holds(0), isFalse, 0)|
			lo.Ternary(values.null, isUnknown, 0))
	}
	if len(call.Args) != 1 || slices.ContainsFunc(call.Args, hidesDigits) {
		return nil
	}
	operand := call.Args[0]
	from := operand.Type()
	switch {
	case call.Func == query.FuncCast && keepsOrder(from, call.T):
		return p.among(operand, values)
	case from.IsDated() && call.T.Kind == query.KindDate && (call.Func == query.FuncCast || call.Func == "date"):
		// The cuts lie at midnights already.
		return p.among(operand, values)
	case from.IsDated() && call.Func == "year":
		return p.among(operand, values.moved(startOfYear))
	}
	return nil
}
