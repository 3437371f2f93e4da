// Package rewrite answers queries from aggregates where that is exact, and says why where it is not.
// Only the root package can drive it: programs use that.
package rewrite

import (
	"context"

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
type Router struct {
	spellings spellingCache
}

// Route is how a query will run.
type Route struct {
	Query query.Query

	mode      Mode
	decisions []decision
	reads     inputs // of Query
	byBytes   []byteUse
}

// decision is the route of one block that aggregates detail.
type decision struct {
	tables []string
	// refusal says why no view could be tried.
	refusal  *star.Refusal
	verdicts []verdict
	chosen   *match // nil for detail
}

// verdict is what became of one view: it has a match or a refusal.
type verdict struct {
	view    query.Name
	match   *match
	refusal *star.Refusal
}

// routing is the work on one statement.
type routing struct {
	*Route
	txn     *warehouse.Txn
	views   []star.View
	sources *query.Sources
	speller *speller
	err     error
}

// Route picks the cheapest exact way to answer q. sources is the statement's.
func (r *Router) Route(ctx context.Context, txn *warehouse.Txn, q query.Query, views []star.View, mode Mode, sources *query.Sources) (*Route, error) {
	work := &routing{
		Route: &Route{mode: mode}, txn: txn, views: views, sources: sources,
		speller: &speller{ctx: ctx, txn: txn, cache: &r.spellings},
	}
	q = query.MapBlocks(q, work.routeBlock)
	if work.err != nil {
		return nil, work.err
	}
	work.Query = query.MapBlocks(q, func(block *query.Select) *query.Select {
		work.reads.addScans(block.From)
		return work.speller.useBytes(block)
	})
	if work.speller.err != nil {
		return nil, work.speller.err
	}
	work.byBytes = work.speller.used
	if mode == Force {
		if err := work.checkForced(); err != nil {
			return nil, err
		}
	}
	return work.Route, nil
}

// routeBlock returns the block that answers for block, whose own inner blocks are routed already.
func (r *routing) routeBlock(block *query.Select) *query.Select {
	grouped := groupDistinct(block)
	if r.mode == Off || !grouped.Grouped {
		return block
	}
	grouped = star.Flatten(grouped)
	read := inputsOf(grouped.From)
	if !read.isAggregatedBy(grouped) {
		return block
	}
	d := decision{tables: read.detail}
	var target *star.Star
	if target, d.refusal = starOf(grouped); d.refusal == nil {
		for i := range r.views {
			m, refusal, err := matchView(grouped, target, &r.views[i], r.sources)
			if err != nil {
				r.err = err
				return block
			}
			d.verdicts = append(d.verdicts, verdict{view: r.views[i].Name, match: m, refusal: refusal})
		}
		d.chosen = r.cheapest(target, d.verdicts)
	}
	r.decisions = append(r.decisions, d)
	if d.chosen == nil {
		return block
	}
	return d.chosen.finish(r.speller)
}
