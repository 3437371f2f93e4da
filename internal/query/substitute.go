package query

// Substitute is Rewrite that also enters sub-selects, so that it reaches the columns that they read from outside.
func Substitute(e Expr, replace func(Expr) Expr) Expr {
	return (&substitution{replace: replace}).expr(e)
}

// Substitute applies the function Substitute to every expression of s, those in FROM included.
func (s *Select) Substitute(replace func(Expr) Expr) *Select {
	return (&substitution{replace: replace}).block(s)
}

type substitution struct {
	replace func(Expr) Expr
	// done keeps a Subquery that stands in several clauses one node, because it equals only itself.
	done map[*Subquery]*Subquery
}

func (s *substitution) expr(e Expr) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if replacement := s.replace(e); replacement != nil {
			return replacement
		}
		sub, ok := e.(*Subquery)
		if !ok {
			return nil
		}
		if s.done[sub] == nil {
			c := *sub
			c.Query, c.Left = s.query(sub.Query), nil
			for _, left := range sub.Left {
				c.Left = append(c.Left, s.expr(left))
			}
			if s.done == nil {
				s.done = map[*Subquery]*Subquery{}
			}
			s.done[sub] = &c
		}
		return s.done[sub]
	})
}

func (s *substitution) query(q Query) Query {
	switch q := q.(type) {
	case *Select:
		return s.block(q)
	case *Recursive:
		return q.MapParts(s.query)
	case *SetOp:
		c := *q
		c.Inputs = make([]Query, len(q.Inputs))
		for i, input := range q.Inputs {
			c.Inputs[i] = s.query(input)
		}
		return &c
	}
	return q
}

func (s *substitution) block(block *Select) *Select {
	c := block.Map(s.expr)
	c.From = s.relation(block.From)
	return c
}

func (s *substitution) relation(r Relation) Relation {
	switch r := r.(type) {
	case *Derived:
		c := *r
		c.Query = s.query(r.Query)
		return &c
	case *Join:
		c := *r
		c.Left, c.Right, c.On = s.relation(r.Left), s.relation(r.Right), s.expr(r.On)
		return &c
	}
	return r
}

// ColumnsRead returns the columns that the block's clauses and joins read, its own and those of enclosing queries.
func (s *Select) ColumnsRead() []*Column {
	columns := relationColumns(s.From)
	s.Map(func(e Expr) Expr {
		columns = append(columns, FreeColumns(e)...)
		return e
	})
	return columns
}
