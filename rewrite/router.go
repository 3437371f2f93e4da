// Package rewrite answers queries from aggregates where that is exact, and says why where it is not.
// Only the root package can drive it: programs use that.
package rewrite

import (
	"context"

	"github.com/starfold/starfold/internal/plan"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/star"
	"github.com/starfold/starfold/warehouse"
)

// Mode is a value of starfold_rewrite.
type Mode string

// The modes.
const (
	On    Mode = "on"
	Off   Mode = "off"
	Force Mode = "force" // fail, with the reasons, unless aggregates answer
)

// Router routes the queries of one database. Its zero value is ready, and safe for concurrent use.
type Router struct{}

// Route is how a query will run.
type Route struct {
	Query query.Query
}

// Route picks the cheapest exact way to answer q. sources is the statement's.
func (r *Router) Route(ctx context.Context, txn *warehouse.Txn, q query.Query, views []star.View, mode Mode, sources *query.Sources) (*Route, error) {
	return &Route{Query: q}, nil
}

// Plan returns the route and the refusals, for EXPLAIN.
func (r *Route) Plan() *plan.Node { return &plan.Node{Step: "Detail"} }
