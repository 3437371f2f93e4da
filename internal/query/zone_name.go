package query

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// namedZones caches locations by lower-case name, since each costs a file read to load.
var namedZones sync.Map

var zoneWord = regexp.MustCompile(`[a-z]+`)

// namedZone finds a zone whatever the case of its name, as MySQL does, or returns nil. The location has the name's
// true spelling.
func namedZone(name string) *time.Location {
	lower := strings.TrimPrefix(strings.ToLower(name), "posix/")
	if cached, ok := namedZones.Load(lower); ok {
		return cached.(*time.Location)
	}
	// These would depend on the machine, or count leap seconds.
	if lower == "" || strings.HasPrefix(lower, "local") || strings.HasPrefix(lower, "right/") || lower == "posixrules" || lower == "factory" {
		return nil
	}
	for _, spelling := range []string{zoneWord.ReplaceAllStringFunc(lower, spellZoneWord), strings.ToUpper(lower), name} {
		if location, err := time.LoadLocation(spelling); err == nil {
			namedZones.Store(lower, location)
			return location
		}
	}
	return nil
}

func spellZoneWord(word string) string {
	const irregular = "au es of ACT GB GMT IN LHI NSW UCT US UTC " +
		"BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland McMurdo"
	for spelling := range strings.FieldsSeq(irregular) {
		if strings.EqualFold(spelling, word) {
			return spelling
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
