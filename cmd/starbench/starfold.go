package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/starfold/starfold"
	"github.com/starfold/starfold/internal/ssb"
)

// starfoldEngine is Starfold with its default settings, through its Go API.
type starfoldEngine struct {
	db      *starfold.DB
	session *starfold.Session
}

func openStarfold(path string) (engine, error) {
	db, err := starfold.Open(path, starfold.Options{})
	if err != nil {
		return nil, err
	}
	return starfoldEngine{db: db, session: db.Session()}, nil
}

func (e starfoldEngine) close() error { return e.db.Close() }

func (e starfoldEngine) exec(ctx context.Context, statements []string) error {
	for _, sql := range statements {
		if _, err := e.session.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

func (e starfoldEngine) createTables(ctx context.Context) error { return e.exec(ctx, ssb.Schema()) }

func (e starfoldEngine) createAggregates(ctx context.Context) error { return e.exec(ctx, ssb.Views()) }

func (e starfoldEngine) load(ctx context.Context, table, file string) error {
	_, err := e.session.Load(ctx, table, []string{file}, starfold.LoadOptions{})
	return err
}

func (e starfoldEngine) refresh(ctx context.Context, file string) error {
	return e.load(ctx, ssb.Facts, file)
}

func (e starfoldEngine) query(ctx context.Context, sql string) ([][]string, error) {
	rows, err := e.session.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	var all [][]string
	for rows.Next() {
		row := make([]string, len(rows.Values()))
		for i, value := range rows.Values() {
			row[i] = value.String()
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// check demands that every aggregate is valid, and that the queries that have one are answered from it.
func (e starfoldEngine) check(ctx context.Context) error {
	status, err := e.db.Status(ctx)
	if err != nil {
		return err
	}
	for _, view := range status.Views {
		if !view.Valid {
			return fmt.Errorf("%s is invalid", view.Name)
		}
	}
	for _, q := range ssb.Queries() {
		plan, err := e.query(ctx, "EXPLAIN "+q.SQL)
		if err != nil {
			return err
		}
		if strings.HasPrefix(plan[0][0], "Aggregate") != q.HasAggregate {
			return fmt.Errorf("%s takes the wrong route: %v", q.Name, plan)
		}
	}
	return nil
}
