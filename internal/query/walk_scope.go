package query

import "slices"

// SourceIDs returns the ids of the tables that r joins.
func SourceIDs(r Relation) []SourceID {
	switch r := r.(type) {
	case *Scan:
		return []SourceID{r.ID}
	case *Derived:
		return []SourceID{r.ID}
	case *Join:
		return append(SourceIDs(r.Left), SourceIDs(r.Right)...)
	}
	return nil
}

// FreeColumns is Columns, and also the columns that e's sub-selects read from outside themselves.
func FreeColumns(e Expr) []*Column {
	var columns []*Column
	Walk(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Column:
			columns = append(columns, e)
		case *Subquery:
			columns = append(columns, OuterColumns(e.Query)...)
		}
		return true
	})
	return columns
}

// OuterColumns returns the columns that q reads from the queries around it, repeats included.
func OuterColumns(q Query) []*Column {
	var columns []*Column
	switch q := q.(type) {
	case *Recursive:
		for _, part := range q.Parts() {
			columns = append(columns, OuterColumns(part)...)
		}
	case *SetOp:
		for _, input := range q.Inputs {
			columns = append(columns, OuterColumns(input)...)
		}
	case *Select:
		columns = q.ColumnsRead()
		own := SourceIDs(q.From)
		columns = slices.DeleteFunc(columns, func(c *Column) bool { return slices.Contains(own, c.Source) })
	}
	return columns
}

func relationColumns(r Relation) []*Column {
	switch r := r.(type) {
	case *Derived:
		return OuterColumns(r.Query)
	case *Join:
		return slices.Concat(relationColumns(r.Left), relationColumns(r.Right), FreeColumns(r.On))
	}
	return nil
}
