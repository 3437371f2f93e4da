package query

// Query yields rows: a *Select, a *SetOp, a *Recursive or a *Previous.
type Query interface {
	// Fields describes the result's columns.
	Fields() []Field
	query()
}

// Field is one column of a result.
type Field struct {
	Label string
	Type  Type
}

// Select is one query block. Aliases and ordinals are resolved: every clause holds expressions over From.
// In a grouped block, a column outside both GroupBy and an Aggregate has one value for each group.
type Select struct {
	From     Relation // nil for none
	Where    Expr     // nil for none
	Grouped  bool     // it has GROUP BY or an aggregate function
	GroupBy  []Expr
	Rollup   bool // WITH ROLLUP: the clauses that follow read the keys as RollupKeys
	Having   Expr // nil for none
	Outputs  []Output
	Distinct bool
	OrderBy  []Order
	Limit    *Limit
}

// Output is one item of a select list.
type Output struct {
	Label string
	Expr  Expr
}

// Order is one sort key. NULL sorts lowest.
type Order struct {
	Expr       Expr
	Descending bool
}

// Limit keeps Count rows after skipping Offset.
type Limit struct{ Count, Offset uint64 }

// SetOp combines queries whose columns already have the same types. To order or limit it, select from it.
type SetOp struct {
	Kind   SetKind
	All    bool
	Inputs []Query
}

// SetKind is a set operation.
type SetKind string

// The set operations.
const (
	Union     SetKind = "UNION"
	Intersect SetKind = "INTERSECT"
	Except    SetKind = "EXCEPT"
)

// Fields implements Query.
func (s *Select) Fields() []Field {
	fields := make([]Field, len(s.Outputs))
	for i, out := range s.Outputs {
		fields[i] = Field{Label: out.Label, Type: out.Expr.Type()}
	}
	return fields
}

// Fields implements Query.
func (s *SetOp) Fields() []Field { return s.Inputs[0].Fields() }

func (*Select) query() {}
func (*SetOp) query()  {}

// Relation is an item of FROM: a *Scan, a *Derived or a *Join.
type Relation interface{ relation() }

// Scan reads a stored table.
type Scan struct {
	ID    SourceID
	Alias string // for messages only
	Table *Table
}

// Column returns a reference to the table's column at index.
func (s *Scan) Column(index int) *Column {
	c := s.Table.Columns[index]
	return &Column{Source: s.ID, Index: index, Name: c.Name, T: c.Type}
}

// Derived reads a sub-select, a common table expression or a view.
type Derived struct {
	ID    SourceID
	Alias string // for messages only
	Query Query
	// Lateral is set if Query may read the tables that precede it in FROM.
	Lateral bool
}

// Column returns a reference to the query's column at index.
func (d *Derived) Column(index int) *Column {
	f := d.Query.Fields()[index]
	return &Column{Source: d.ID, Index: index, Name: f.Label, T: f.Type}
}

// Join joins two relations. A RIGHT JOIN is stored with its sides swapped.
type Join struct {
	Left, Right Relation
	Outer       bool // it keeps the unmatched rows of Left
	On          Expr // nil for every pair
}

func (*Scan) relation()    {}
func (*Derived) relation() {}
func (*Join) relation()    {}

// Sources hands out the SourceIDs of one statement.
type Sources struct{ last SourceID }

// SourcesAfter returns Sources whose ids all exceed last.
func SourcesAfter(last SourceID) *Sources { return &Sources{last: last} }

// Next returns an unused id.
func (s *Sources) Next() SourceID {
	s.last++
	return s.last
}
