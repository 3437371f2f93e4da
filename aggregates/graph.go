package aggregates

import (
	"maps"
	"slices"
	"sync"

	"github.com/starfold/starfold/internal/catalog"
	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
	"github.com/starfold/starfold/internal/star"
)

// graph holds the bound views of a schema, and which can be computed from which. It says nothing of validity, so it
// outlasts every change but DDL.
type graph struct {
	schema *catalog.Schema // the last one found to fit; guarded by the Engine's lock
	views  []*view         // in order of name
	byName map[query.Name]*view
	broken map[query.Name]error // the definitions that do not bind
	// dependencies is worked out on first use, since readers never need it.
	dependencies func() dependencies
}

type dependencies struct {
	fineToCoarse []*view
	parents      map[*view][]*derivation
}

// derivation computes each layer of a view from a layer of a finer one.
type derivation struct {
	parent *view
	inputs []input
}

func newGraph(schema *catalog.Schema, previous *graph) *graph {
	g := &graph{schema: schema, byName: map[query.Name]*view{}, broken: map[query.Name]error{}}
	reusable := previous != nil && sameTables(previous.schema, schema)
	for _, name := range catalog.SortedNames(schema.Materialized) {
		definition := schema.Materialized[name]
		var v *view
		if reusable && sameDefinition(previous.schema.Materialized[name], definition) {
			v = previous.byName[name]
		}
		if v == nil {
			var err error
			if v, err = bindView(schema, definition); err != nil {
				g.broken[name] = err
				continue
			}
		}
		g.views, g.byName[name] = append(g.views, v), v
	}
	g.dependencies = sync.OnceValue(g.findDependencies)
	return g
}

func (g *graph) fits(schema *catalog.Schema) bool {
	return g.schema == schema ||
		sameTables(g.schema, schema) && maps.EqualFunc(g.schema.Materialized, schema.Materialized, sameDefinition)
}

func sameTables(a, b *catalog.Schema) bool {
	return maps.Equal(a.Tables, b.Tables) && maps.Equal(a.Views, b.Views)
}

func sameDefinition(a, b *catalog.Materialized) bool {
	return a != nil && a.Storage == b.Storage && a.SQL == b.SQL && a.Database == b.Database && a.TimeZone == b.TimeZone
}

func (g *graph) find(name query.Name) (*view, error) {
	if v := g.byName[name]; v != nil {
		return v, nil
	}
	if err := g.broken[name]; err != nil {
		return nil, sqlerr.New(sqlerr.ViewInvalid, "Materialized view '%s' must be replaced or dropped: %s",
			name, sqlerr.From(err).Message)
	}
	return nil, sqlerr.New(sqlerr.NoSuchTable, "Materialized view '%s' doesn't exist", name)
}

func (g *graph) findDependencies() dependencies {
	d := dependencies{parents: map[*view][]*derivation{}}
	for _, child := range g.views {
		for _, parent := range g.views {
			if parent == child {
				continue
			}
			if found := derive(child, parent); found != nil {
				d.parents[child] = append(d.parents[child], found)
			}
		}
	}
	// Two views can each be computed from the other. Whichever is placed first then goes without that parent.
	seen := map[*view]bool{}
	var place func(v *view)
	place = func(v *view) {
		if seen[v] {
			return
		}
		seen[v] = true
		for _, from := range d.parents[v] {
			place(from.parent)
		}
		d.fineToCoarse = append(d.fineToCoarse, v)
	}
	for _, v := range g.views {
		place(v)
	}
	return d
}

// derive returns nil unless child can be computed from parent.
func derive(child, parent *view) *derivation {
	if child.Star.Root.Table != parent.Star.Root.Table {
		return nil
	}
	d := &derivation{parent: parent}
	for _, layer := range child.layers {
		found := slices.ContainsFunc(parent.layers, func(from *star.Summary) bool {
			in, ok := parentInput(layer, from, query.SourcesAfter(max(child.lastSource, parent.lastSource)))
			if ok {
				d.inputs = append(d.inputs, in)
			}
			return ok
		})
		if !found {
			return nil
		}
	}
	return d
}
