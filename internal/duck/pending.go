package duck

import "errors"

var errPending = errors.New("not built yet")
