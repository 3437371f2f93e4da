package star

// An expression of a date or a time is answered from a view of its buckets when it has one value in each of them.
//
//	view:   SELECT DATE(at) AS day, SUM(x) FROM sales GROUP BY day
//	before: SELECT YEARWEEK(at), SUM(x) FROM sales WHERE at <= '2024-01-31 23:59:59' GROUP BY 1
//	after:  SELECT YEARWEEK(CAST(day AS DATETIME)), SUM(sum_x) FROM view WHERE day < '2024-02-01' GROUP BY 1

import (
	"github.com/starfold/starfold/internal/bucket"
	"github.com/starfold/starfold/internal/query"
)

// storedID is the source of the stored keys in a Summary's buckets. No statement has it.
const storedID query.SourceID = -1

// Extents returns a span that holds every value of a dated column.
type Extents func(table *query.Table, column int) bucket.Span

func (s *Summary) timeBuckets() []bucket.Bucket {
	s.findBuckets.Do(func() {
		stored := make([]query.Expr, len(s.Keys))
		for i := range stored {
			stored[i] = s.Column(storedID, i)
		}
		s.buckets = bucket.Find(s.Keys, stored)
	})
	return s.buckets
}

// rollTime translates an expression of something that the view buckets, or returns nil.
func (c *Cover) rollTime(e query.Expr) query.Expr {
	buckets := c.Summary.timeBuckets()
	var finest *bucket.Bucket
	for i := range buckets {
		translated, obstacle := buckets[i].Answer(e, c.subject(&buckets[i]))
		if translated != nil {
			return c.overStored(translated)
		}
		if obstacle != "" && (finest == nil || buckets[i].IsShorter(finest)) {
			finest = &buckets[i]
			c.tooCoarse = &Refusal{Reason: obstacle, Expr: e}
		}
	}
	return nil
}

func (c *Cover) overStored(e query.Expr) query.Expr {
	return moved(e, map[query.SourceID]query.SourceID{storedID: c.ID})
}

func (c *Cover) subject(b *bucket.Bucket) bucket.Subject {
	return bucket.Subject{
		Is: func(e query.Expr) bool { return e.Type().IsDated() && e.Type().Equal(b.Of.Type()) && c.same(e, b.Of) },
		Extent: func() bucket.Span {
			column, ok := bucket.Unshifted(b.Of).(*query.Column)
			if !ok || c.target.Extents == nil {
				return bucket.AllTime()
			}
			return c.target.Extents(c.Summary.Star.Scan(column.Source).Table, column.Index).Shifted(b.Of)
		},
	}
}
