package query

// Builder builds nested calls, and keeps the first error. After one, what it built is not to be used.
type Builder struct{ Err error }

// Call is NewCall.
func (b *Builder) Call(name string, args ...Expr) Expr {
	if b.Err == nil {
		var call Expr
		if call, b.Err = NewCall(name, args...); b.Err == nil {
			return call
		}
	}
	return Null(Type{Kind: KindNull})
}
