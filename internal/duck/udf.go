package duck

import (
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/starfold/starfold/internal/query"
	"github.com/starfold/starfold/internal/sqlerr"
)

// goFunction is a function from VARCHARs to a VARCHAR that printed SQL can call. It gives NULL if an operand is NULL.
// A call costs ten or more times a native one, so these serve only the values on which DuckDB and MySQL differ.
type goFunction func(args []string) (query.Value, error)

func goFunctions() map[string]goFunction {
	text := func(f func(args []string) string) goFunction {
		return func(args []string) (query.Value, error) { return query.Value{Text: f(args)}, nil }
	}
	conversions := &conversionCache{}
	return map[string]goFunction{
		"mysql_convert":    conversions.convert,
		"mysql_fault":      conversions.fault,
		"exact_variance":   applyExactVariance,
		"mysql_decimal":    applyDecimal,
		"mysql_evaluate":   evaluateFunction(),
		"mysql_stray_year": strayYear,
		"mysql_fold":       text(func(args []string) string { return query.Collation(args[1]).Weights().Fold(args[0]) }),
		"mysql_like": text(func(args []string) string {
			if query.Collation(args[3]).Like(args[0], args[1], args[2]) {
				return "1"
			}
			return "0"
		}),
		"mysql_infinite":        func([]string) (query.Value, error) { return query.Value{}, outOfRange("DOUBLE") },
		"mysql_substring_index": text(substringIndex),
		"mysql_locate":          text(locate),
		"mysql_find_in_set":     text(findInSet),
		"mysql_format":          formatNumber,
		"mysql_regexp":          new(patternCache).apply,
		"mysql_cut":             text(cutText),
		"mysql_join_distinct":   joinDistinct,
		"mysql_conv":            changeBase,
		"mysql_from_base64":     fromBase64,
		"mysql_sha2":            hashSHA2,
		"mysql_crc32":           hashCRC32,
		"mysql_widen": text(func(args []string) string {
			bytes, _ := hex.DecodeString(args[0])
			runes := make([]rune, len(bytes))
			for i, b := range bytes {
				runes[i] = rune(b)
			}
			return string(runes)
		}),
		"mysql_narrow": text(func(args []string) string {
			var bytes []byte
			for _, r := range args[0] {
				bytes = append(bytes, byte(r))
			}
			return hex.EncodeToString(bytes)
		}),
	}
}

// callGo prints a call of a Go function on the text of each operand.
func callGo(name string, operands ...string) string {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		texts[i] = castSQL(operand, "VARCHAR")
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// flag prints an operand that a Go function reads with isSet.
func flag(set bool) string { return strconv.FormatBool(set) }

func isSet(arg string) bool { return arg == "true" }

// registerFunctions makes the Go functions known to every connection of conn's instance.
func registerFunctions(conn *sql.Conn) error {
	varchar, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return err
	}
	for name, function := range goFunctions() {
		if err := duckdb.RegisterScalarUDF(conn, name, registeredFunction{function, varchar}); err != nil {
			return fmt.Errorf("registering %s: %w", name, err)
		}
	}
	return nil
}

type registeredFunction struct {
	function goFunction
	varchar  duckdb.TypeInfo
}

func (f registeredFunction) Config() duckdb.ScalarFuncConfig {
	return duckdb.ScalarFuncConfig{VariadicTypeInfo: f.varchar, ResultTypeInfo: f.varchar}
}

func (f registeredFunction) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: f.run}
}

func (f registeredFunction) run(values []driver.Value) (result any, err error) {
	// A panic could not unwind through DuckDB's frames.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	args := make([]string, len(values))
	for i, value := range values {
		args[i], _ = value.(string)
	}
	v, err := f.function(args)
	if err != nil || v.Null {
		return nil, err
	}
	return v.Text, nil
}

func outOfRange(what string) error {
	return fmt.Errorf("%s%d:%s value is out of range", raisePrefix, sqlerr.ValueOutOfRange, what)
}

// raisedFromGo puts an error in the form in which its code survives the way through DuckDB.
func raisedFromGo(err error) error {
	if coded, ok := errors.AsType[*sqlerr.Error](err); ok {
		return fmt.Errorf("%s%d:%s", raisePrefix, coded.Code, coded.Message)
	}
	return err
}

// descriptionCache spares each row the decoding of the JSON that describes its call.
type descriptionCache[T any] struct {
	mu     sync.RWMutex
	parsed map[string]T
}

type conversionCache struct{ descriptionCache[conversion] }

func (cache *descriptionCache[T]) get(description string) (T, error) {
	const mostKept = 1024
	cache.mu.RLock()
	c, ok := cache.parsed[description]
	cache.mu.RUnlock()
	if ok {
		return c, nil
	}
	if err := json.Unmarshal([]byte(description), &c); err != nil {
		return c, err
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.parsed == nil || len(cache.parsed) >= mostKept {
		cache.parsed = map[string]T{}
	}
	cache.parsed[description] = c
	return c, nil
}

func isInfinite(carrier string, t query.Type) bool {
	return t.IsApproximate() && strings.Contains(carrier, "n") // inf or nan
}

func (cache *conversionCache) convert(args []string) (query.Value, error) {
	c, err := cache.get(args[1])
	if err != nil {
		return query.Value{}, err
	}
	if isInfinite(args[0], c.From) && !c.Assign {
		return query.Value{}, outOfRange("DOUBLE")
	}
	given := fromCarrier(args[0], c.From)
	v, _ := c.apply(given)
	if v.Null && c.To.IsDated() && !c.Assign {
		return v, raisedFromGo(query.UnheldDate(given, c.From, c.Partial))
	}
	if v.Null {
		return v, nil
	}
	if c.To.Kind == query.KindDecimal {
		return fitDecimal(v.Text)
	}
	return query.Value{Text: toCarrier(v.Text, c.To)}, nil
}

func (cache *conversionCache) fault(args []string) (query.Value, error) {
	c, err := cache.get(args[1])
	if err != nil {
		return query.Value{}, err
	}
	_, fault := c.apply(fromCarrier(args[0], c.From))
	if isInfinite(args[0], c.From) {
		fault = sqlerr.OutOfRange
	}
	return query.Value{Text: fmt.Sprint(fault)}, nil
}

func fitDecimal(text string) (query.Value, error) {
	if len(strings.Replace(strings.TrimLeft(text, "-0"), ".", "", 1)) > query.MaxDigits {
		return query.Value{}, raisedFromGo(tooManyDigits())
	}
	return query.Value{Text: text}, nil
}

// applyDecimal takes an operator, two exact numbers, and the scale at which to cut the result off.
func applyDecimal(args []string) (query.Value, error) {
	a, errA := decimal.NewFromString(args[1])
	b, errB := decimal.NewFromString(args[2])
	scale, errScale := strconv.ParseInt(args[3], 10, 32)
	if err := errors.Join(errA, errB, errScale); err != nil {
		return query.Value{}, err
	}
	limit := decimal.NewFromInt(2 * query.MaxDigits)
	places := int32(decimal.Max(decimal.Min(b, limit), limit.Neg()).IntPart())
	switch args[0] {
	case query.FuncDivide:
		if b.IsZero() {
			return query.Value{Null: true}, nil
		}
		a, _ = a.QuoRem(b, int32(scale))
	case query.FuncMultiply:
		a = a.Mul(b)
	case "round":
		a = a.Round(places)
	case "truncate":
		a = a.RoundDown(places)
	}
	return fitDecimal(a.Truncate(int32(scale)).StringFixed(int32(scale)))
}
