package query

func dateRules() map[string]typeRule {
	part := func(digits int, convert func(Expr) Expr, synonyms ...string) typeRule {
		return typeRule{least: 1, most: 1, bind: returns(integerOf(digits, false), convert), nulls: nullIfAny, synonyms: synonyms}
	}
	return map[string]typeRule{
		"year":           {least: 1, most: 1, bind: returns(Type{Kind: KindInt, Size: 2, Precision: 4, Unsigned: true, Fixed: true}, asDated), nulls: nullIfAny},
		"quarter":        part(1, asDated),
		"month":          part(2, asDated),
		"day":            part(2, asDated, "dayofmonth"),
		"dayofweek":      part(1, asDated),
		"weekday":        part(1, asDated),
		"dayofyear":      part(3, asDated),
		"to_days":        part(7, asDated),
		"hour":           part(3, asClock),
		"minute":         part(2, asClock),
		"second":         part(2, asClock),
		"microsecond":    part(6, asClock),
		"date":           {least: 1, most: 1, bind: bindDatePart},
		"extract":        {least: 2, most: 2, bind: bindExtractCall, nulls: nullIfAny},
		"datediff":       {least: 2, most: 2, bind: returns(integerOf(8, false), asDated), nulls: nullIfAny},
		"date_add":       {least: 2, most: 3, bind: bindDateShift, synonyms: []string{"adddate"}},
		"date_sub":       {least: 2, most: 3, bind: bindDateShift, synonyms: []string{"subdate"}},
		"date_format":    {least: 2, most: 2, bind: formatsAs(asDated)},
		"to_seconds":     part(20, asDated),
		"week":           {least: 1, most: 2, bind: numbersWeeks(2), nulls: nullIfAny},
		"yearweek":       {least: 1, most: 2, bind: numbersWeeks(6), nulls: nullIfAny},
		"weekofyear":     {least: 1, most: 1, bind: bindWeekOfYear},
		"dayname":        {least: 1, most: 1, bind: returns(varcharOf(9, DefaultCollation), asDated), nulls: nullIfAny},
		"monthname":      {least: 1, most: 1, bind: returns(varcharOf(9, DefaultCollation), asDated), nulls: nullIfAny},
		"last_day":       {least: 1, most: 1, bind: returns(Type{Kind: KindDate}, asDated), nulls: nullIfAny},
		"from_days":      {least: 1, most: 1, bind: returns(Type{Kind: KindDate}, asInteger)},
		"makedate":       {least: 2, most: 2, bind: returns(Type{Kind: KindDate}, asInteger)},
		"period_add":     {least: 2, most: 2, bind: returns(integerOf(20, false), asInteger), nulls: nullIfAny},
		"period_diff":    {least: 2, most: 2, bind: returns(integerOf(20, false), asInteger), nulls: nullIfAny},
		"timestampadd":   {least: 3, most: 3, bind: bindTimestampAdd},
		"timestampdiff":  {least: 3, most: 3, bind: bindTimestampDiff, nulls: nullIfAny},
		"str_to_date":    {least: 2, most: 2, bind: bindStrToDate},
		"get_format":     {least: 2, most: 2, bind: returns(varcharOf(17, DefaultCollation), asFormat)},
		"from_unixtime":  {least: 2, most: 3, bind: bindFromUnixTime},
		"convert_tz":     {least: 3, most: 3, bind: bindConvertZone},
		"unix_timestamp": {least: 1, most: 2, bind: bindUnixTimestamp, nulls: nullIfAny},
	}
}

// asClock converts e to a type that has a time of day.
func asClock(e Expr) Expr {
	if e.Type().IsDated() {
		return e
	}
	return asTime(e)
}

func bindDatePart(_ string, args []Expr) (Expr, error) {
	return Cast(args[0], Type{Kind: KindDate}), nil
}

func bindExtractCall(name string, args []Expr) (Expr, error) {
	unit, fields, err := unitOperand(args[0])
	if err != nil {
		return nil, err
	}
	operand, digits := asDated(args[1]), 2+2*len(fields)
	if IsClockUnit(fields[0]) {
		operand = asClock(args[1])
	} else if len(fields) > 1 && fields[0] == "DAY" {
		operand = asTemporalOrText(args[1])
	}
	if fields[len(fields)-1] == "MICROSECOND" {
		digits += 4
	}
	return &Call{Func: name, Args: []Expr{Text(unit), operand}, T: integerOf(digits, false)}, nil
}

// asDatetime converts e to a DATETIME. A constant keeps the precision with which it was written.
func asDatetime(e Expr) Expr {
	scale := secondsDigits(e.Type())
	if text, ok := ConstantText(e); ok {
		if m, read := readMoment(text, e.Type()); read != readNothing {
			scale = m.scale
		}
	}
	return Cast(e, datetimeOf(scale))
}

// numbersWeeks binds WEEK or YEARWEEK, and always gives the call a mode. NULL is mode 0.
func numbersWeeks(digits int) func(string, []Expr) (Expr, error) {
	return func(name string, args []Expr) (Expr, error) {
		var mode Expr = Int(0)
		if len(args) == 2 {
			mode = asInteger(args[1])
		}
		if literal, constant := mode.(*Literal); !constant {
			mode = &Call{Func: FuncCoalesce, Args: []Expr{mode, Cast(Int(0), mode.Type())}, T: mode.Type()}
		} else if literal.Null {
			mode = Int(0)
		}
		return &Call{Func: name, Args: []Expr{asDated(args[0]), mode}, T: integerOf(digits, false)}, nil
	}
}

func bindWeekOfYear(_ string, args []Expr) (Expr, error) { return NewCall("week", args[0], Int(3)) }
