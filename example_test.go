package starfold_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/starfold/starfold"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := starfold.Open(filepath.Join(dir, "shop.db"), starfold.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx, session := context.Background(), db.Session()
	for _, sql := range []string{
		"CREATE TABLE sales (city VARCHAR(20), amount DECIMAL(8,2))",
		"CREATE MATERIALIZED VIEW by_city AS SELECT city, AVG(amount) FROM sales GROUP BY city",
		"INSERT INTO sales VALUES ('Lyon', 10), ('Lyon', 15), ('Oslo', 7.5)",
		"SET starfold_rewrite = 'force'",
	} {
		if _, err := session.Exec(ctx, sql); err != nil {
			log.Fatal(err)
		}
	}
	rows, err := session.Query(ctx, "SELECT city, AVG(amount) FROM sales GROUP BY city ORDER BY city")
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		fmt.Println(rows.Values())
	}
	if err := rows.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [Lyon 12.500000]
	// [Oslo 7.500000]
}
