package duck

import (
	"encoding/json"
	"strings"

	"github.com/starfold/starfold/internal/query"
)

// signature describes a call to mysql_evaluate, which runs query.Apply.
type signature struct {
	Func     string       `json:"func"`
	Operands []query.Type `json:"operands"`
	Result   query.Type   `json:"result"`
}

func evaluateFunction() goFunction {
	signatures := &descriptionCache[signature]{}
	return func(args []string) (query.Value, error) {
		s, err := signatures.get(args[0])
		if err != nil {
			return query.Value{}, err
		}
		operands := make([]*query.Literal, len(s.Operands))
		for i, t := range s.Operands {
			operands[i] = &query.Literal{Value: fromCarrier(args[i+1], t), T: t}
		}
		v, err := query.Apply(s.Func, operands, s.Result)
		if err != nil || v.Null {
			return v, raisedFromGo(err)
		}
		return query.Value{Text: toCarrier(v.Text, s.Result)}, nil
	}
}

// callInGo prints c as a call to its evaluator, given the SQL of its operands.
func callInGo(c *query.Call, operands []string) string {
	s, carriers := signature{Func: c.Func, Result: c.T}, make([]string, len(operands))
	for i, arg := range c.Args {
		s.Operands, carriers[i] = append(s.Operands, arg.Type()), toCarrierSQL(operands[i], arg.Type())
	}
	description, _ := json.Marshal(s) // strings, integers and booleans always encode
	return fromCarrierSQL("mysql_evaluate("+String(string(description))+", "+strings.Join(carriers, ", ")+")", c.T)
}

func printInGo(p *Printer, c *query.Call) string { return callInGo(c, p.operands(c.Args)) }

// nativeOrGo prints a format over c's operands, which gives NULL for the values that it leaves to c's evaluator.
func (p *Printer) nativeOrGo(c *query.Call, format string) string {
	return p.nativeFuncOrGo(c, func(operands []string) string { return fill(format, operands...) })
}

func (p *Printer) nativeFuncOrGo(c *query.Call, native func(operands []string) string) string {
	return share(p.operands(c.Args), func(operands []string) string {
		return "coalesce(" + native(operands) + ", " + callInGo(c, operands) + ")"
	})
}

// mostlyNative translates a call by nativeOrGo.
func mostlyNative(format string) translation {
	return translation{value: func(p *Printer, c *query.Call) string { return p.nativeOrGo(c, format) }}
}
