package query

// Substitute is Rewrite that also enters sub-selects, so that it reaches the columns that they read from outside.
func Substitute(e Expr, replace func(Expr) Expr) Expr {
	return (&mapper{replace: replace}).expr(e)
}

// Substitute applies the function Substitute to every expression of s, those in FROM included.
func (s *Select) Substitute(replace func(Expr) Expr) *Select {
	return (&mapper{replace: replace}).block(s)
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
