package plan

// Strategy is a value of starfold_maintenance.
type Strategy string

// The strategies.
const (
	Auto        Strategy = "auto"
	Incremental Strategy = "incremental"
	// Rebuild takes the cheapest rebuild, and the next two force one source.
	Rebuild           Strategy = "rebuild"
	RebuildFromParent Strategy = "rebuild_parent"
	RebuildFromDetail Strategy = "rebuild_detail"
	Off               Strategy = "off"
)

// Action is what a change did to one aggregate.
type Action string

// The actions.
const (
	Maintained        Action = "incremental"
	RebuiltFromParent Action = "rebuilt from aggregate"
	RebuiltFromDetail Action = "rebuilt from detail"
	Unaffected        Action = "unaffected"
	LeftInvalid       Action = "left invalid"
)

// Report tells how the aggregates followed one change.
type Report struct {
	Plan     *Node // nil when nothing was maintained
	Outcomes []Outcome
}

// Outcome is one aggregate's part in a Report.
type Outcome struct {
	View   string
	Action Action
	Detail string
	Took   Millis
}
