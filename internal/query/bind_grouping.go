package query

import (
	"slices"

	"github.com/starfold/starfold/internal/sqlerr"
)

// checkGrouping enforces ONLY_FULL_GROUP_BY: a result must not depend on which row of a group is read.
func checkGrouping(s *Select, from fromNames) {
	if s.Grouped {
		checkGroupedColumns(s, from)
	}
	if s.Distinct && (!s.Grouped || len(s.GroupBy) > 0) {
		checkDistinctOrder(s, from)
	}
}

func checkGroupedColumns(s *Select, from fromNames) {
	known := &determined{local: from.owns}
	for _, key := range s.GroupBy {
		if known.exprs = append(known.exprs, key); !s.Rollup {
			known.exprs = append(known.exprs, withoutWidening(key))
		}
	}
	// Nothing follows from a key in the rows that total over it.
	closed := s.Rollup
	check := func(e Expr, place string, i int) {
		if !closed && known.firstLoose(e) != nil {
			known.close(s)
			closed = true
		}
		loose := known.firstLoose(e)
		if loose == nil {
			return
		}
		if len(s.GroupBy) == 0 {
			raiseCode(sqlerr.MixOfGroupAndColumns, "In aggregated query without GROUP BY, expression #%d of %s contains "+
				"nonaggregated column '%s'; this is incompatible with sql_mode=only_full_group_by", i+1, place, from.fullName(loose))
		}
		raiseCode(sqlerr.NotInGroupBy, "Expression #%d of %s is not in GROUP BY clause and contains nonaggregated column '%s' "+
			"which is not functionally dependent on columns in GROUP BY clause; this is incompatible with "+
			"sql_mode=only_full_group_by", i+1, place, from.fullName(loose))
	}
	for i, out := range s.Outputs {
		check(out.Expr, "SELECT list", i)
	}
	check(s.Having, "HAVING clause", 0)
	if len(s.GroupBy) == 0 {
		// There is one row, and MySQL does not look at its order.
		s.OrderBy = nil
	}
	for i, key := range s.OrderBy {
		check(key.Expr, "ORDER BY clause", i)
	}
}

func checkDistinctOrder(s *Select, from fromNames) {
	listed := &determined{local: from.owns}
	for _, out := range s.Outputs {
		listed.exprs = append(listed.exprs, out.Expr)
	}
	for i, key := range s.OrderBy {
		if HasWindow(key.Expr) {
			continue
		}
		if loose := listed.firstLoose(key.Expr); loose != nil {
			raiseCode(sqlerr.OrderNotInDistinct, "Expression #%d of ORDER BY clause is not in SELECT list, references column "+
				"'%s' which is not in SELECT list; this is incompatible with DISTINCT", i+1, from.fullName(loose))
		}
		if _, bare := key.Expr.(*Aggregate); bare || IndexOf(listed.exprs, key.Expr) >= 0 {
			continue
		}
		Walk(key.Expr, func(e Expr) bool {
			// Inside an expression, MySQL takes a select item only by its alias, which shares the item's node.
			unlisted := !slices.Contains(listed.exprs, e)
			if _, ok := e.(*Aggregate); ok && unlisted {
				raiseCode(sqlerr.AggregateNotInDistinct, "Expression #%d of ORDER BY clause is not in SELECT list, contains "+
					"aggregate function; this is incompatible with DISTINCT", i+1)
			}
			return unlisted
		})
	}
}

func (n fromNames) fullName(c *Column) string {
	s := n.sources[slices.IndexFunc(n.sources, func(s *source) bool { return s.id == c.Source })]
	if s.database == "" {
		return s.alias + "." + c.Name
	}
	return s.database + "." + s.alias + "." + c.Name
}

// determined is a set of expressions that have one value in each group.
type determined struct {
	exprs []Expr
	// local tells the block's columns from those of enclosing queries, which are constants to it.
	local func(*Column) bool
}

// firstLoose returns a column that can make e vary within a group, or nil.
func (d *determined) firstLoose(e Expr) *Column {
	var loose *Column
	Walk(e, func(e Expr) bool {
		if loose != nil || IndexOf(d.exprs, e) >= 0 {
			return false
		}
		switch e := e.(type) {
		case *Aggregate:
			return false
		case *Call:
			return e.Func != FuncGrouping
		case *Column:
			if d.local(e) {
				loose = e
			}
		case *Subquery:
			for _, c := range OuterColumns(e.Query) {
				if loose == nil {
					loose = d.firstLoose(c)
				}
			}
		}
		return true
	})
	return loose
}

// close adds all that the set determines through the keys and the equalities of s.
func (d *determined) close(s *Select) {
	facts := &dependencies{inner: map[SourceID]bool{}}
	facts.addBlock(s, nil)
	ownColumn := d.local
	d.local = func(c *Column) bool { return facts.inner[c.Source] || ownColumn(c) }
	varies := func(e Expr) bool {
		return d.firstLoose(e) != nil || holdsAggregate(e) || HasWindow(e) || !IsDeterministic(e)
	}
	for pending := facts.rules; ; {
		i := slices.IndexFunc(pending, func(r dependency) bool { return !slices.ContainsFunc(r.from, varies) })
		if i < 0 {
			return
		}
		d.exprs = append(d.exprs, pending[i].to...)
		pending = slices.Delete(pending, i, i+1)
	}
}

// dependency says that rows which agree on from agree on to.
type dependency struct{ from, to []Expr }

// dependencies are those of a block and of the derived tables under it.
type dependencies struct {
	rules   []dependency
	inner   map[SourceID]bool
	notNull []Expr
}

// optional describes the side of an outer join that may be all NULL. It is nil on a side that is always there.
type optional struct {
	// matchedBy is what decides whether a row finds a match.
	matchedBy []Expr
}

func (f *dependencies) add(side *optional, from []Expr, to ...Expr) {
	// A constant is not constant on the optional side: it is NULL in unmatched rows.
	if side != nil && !slices.ContainsFunc(from, func(e Expr) bool { return len(Columns(e)) > 0 }) {
		from = side.matchedBy
	}
	f.rules = append(f.rules, dependency{from: from, to: to})
}

func (f *dependencies) addBlock(s *Select, side *optional) {
	f.addEqualities(s.Where, func(from, to Expr) { f.add(side, []Expr{from}, to) })
	f.addRelation(s.From, side)
}

// addEqualities calls found for each direction of each equality that a condition demands.
func (f *dependencies) addEqualities(condition Expr, found func(from, to Expr)) {
	for _, conjunct := range Conjuncts(condition) {
		call, ok := conjunct.(*Call)
		if !ok || len(call.Args) == 0 {
			continue
		}
		if inner, ok := call.Args[0].(*Call); ok && call.Func == FuncNot && inner.Func == FuncIsNull {
			f.notNull = append(f.notNull, inner.Args[0])
		}
		if call.Func == FuncEqual {
			left, right := withoutWidening(call.Args[0]), withoutWidening(call.Args[1])
			f.notNull = append(f.notNull, left, right)
			found(left, right)
			found(right, left)
		}
	}
}

// withoutWidening strips the conversions that keep different values different, as MySQL takes a time zone to do.
func withoutWidening(e Expr) Expr {
	call, ok := e.(*Call)
	if ok && call.Func == FuncFromUTC {
		return call.Args[0]
	}
	if !ok || call.Func != FuncCast {
		return e
	}
	from, to := call.Args[0].Type(), call.T
	switch {
	case from.IsExact() && to.IsExact() && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale,
		from.IsDated() && to.Kind == KindDatetime && to.Scale >= from.Scale,
		from.IsText() && to.IsText() && from.Collation == to.Collation && to.Length >= from.Length:
		return withoutWidening(call.Args[0])
	}
	return e
}

func (f *dependencies) addRelation(r Relation, side *optional) {
	switch r := r.(type) {
	case *Scan:
		f.addKeys(r)
	case *Derived:
		f.addDerived(r, side)
	case *Join:
		if !r.Outer {
			f.addEqualities(r.On, func(from, to Expr) { f.add(side, []Expr{from}, to) })
			f.addRelation(r.Left, side)
			f.addRelation(r.Right, side)
			return
		}
		right, ids := &optional{}, SourceIDs(r.Right)
		isRight := func(c *Column) bool { return slices.Contains(ids, c.Source) }
		for _, c := range FreeColumns(r.On) {
			if !isRight(c) {
				right.matchedBy = append(right.matchedBy, c)
			}
		}
		f.addRelation(r.Left, side)
		f.addEqualities(r.On, func(from, to Expr) {
			if c, ok := to.(*Column); ok && isRight(c) {
				f.add(side, append(slices.Clone(right.matchedBy), from), to)
			}
		})
		f.addRelation(r.Right, right)
	}
}

func (f *dependencies) addKeys(scan *Scan) {
	f.inner[scan.ID] = true
	all := make([]Expr, len(scan.Table.Columns))
	for i := range all {
		all[i] = scan.Column(i)
	}
	for _, key := range scan.Table.Keys {
		var columns []Expr
		for _, i := range key.Columns {
			if scan.Table.Columns[i].NotNull || IndexOf(f.notNull, all[i]) >= 0 {
				columns = append(columns, all[i])
			}
		}
		if key.Unique && len(columns) == len(key.Columns) {
			f.add(nil, columns, all...)
		}
	}
}

func (f *dependencies) addDerived(d *Derived, side *optional) {
	f.inner[d.ID] = true
	s, ok := d.Query.(*Select)
	if !ok || s.Rollup {
		return
	}
	all := make([]Expr, len(s.Outputs))
	for i, out := range s.Outputs {
		all[i] = d.Column(i)
		f.add(side, []Expr{out.Expr}, all[i])
		if !holdsAggregate(out.Expr) && !HasWindow(out.Expr) {
			f.add(nil, []Expr{all[i]}, out.Expr)
		}
	}
	if s.Grouped {
		f.add(side, s.GroupBy, all...)
	}
	f.addBlock(s, side)
}
