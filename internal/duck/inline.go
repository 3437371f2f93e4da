package duck

import "github.com/starfold/starfold/internal/query"

// Inline prints a value, given as the text that Query gives for type t, as a constant of t's StorageType.
func (p *Printer) Inline(v query.Value, t query.Type) string {
	constant := "NULL"
	if !v.Null {
		text, err := castableText(v.Text, t)
		if err != nil {
			return p.fail(err)
		}
		constant = String(text)
		if t.Kind == query.KindBytes {
			return "unhex(" + constant + ")"
		}
	}
	return "CAST(" + constant + " AS " + StorageType(t) + ")"
}
