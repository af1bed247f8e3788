package check

import (
	"github.com/duckgate/duckgate/internal/engine"
)

// SplitAttachments separates the ATTACH and DETACH statements at either end of a script.
func (s Script) SplitAttachments() (before, body, after Script) {
	start, end := 0, len(s)
	for start < end && s[start].Has(Attach, Detach) {
		start++
	}
	for start < end && s[end-1].Has(Attach, Detach) {
		end--
	}
	return s[:start], s[start:end], s[end:]
}

// Shape refuses statements that are each allowed but cannot go together.
func (s Script) Shape() error {
	switch _, body, _ := s.SplitAttachments(); {
	case body.Has(Attach, Detach):
		return engine.Errorf(engine.TransactionException, "ATTACH and DETACH cannot run in a transaction, so they must come first or last in a call.")
	case body.Has(WriteFile) && body.Has(Change):
		return engine.Errorf(engine.TransactionException, "A file cannot be committed together with changes to tables. Run COPY ... TO in a call of its own.")
	}
	return checkTransactions(s)
}

// checkTransactions makes sure that a caller's BEGIN, COMMIT and ROLLBACK can be
// honoured inside the one transaction that the whole call runs in.
func checkTransactions(script Script) error {
	problem := func(message string) *engine.Error {
		return engine.Errorf(engine.TransactionException, "%s Nothing was changed.", message).
			WithHint("Each call is one transaction: its statements take effect together or not at all.")
	}
	var open, readOnly, changedOutside, changedInside bool
	for _, statement := range script {
		changes := statement.Has(Change, CreateTemp)
		switch {
		case statement.Has(Maintenance) && len(script) > 1:
			return problem(statement.Actions[0].What + " cannot run in a transaction, so it must be the only statement of its call.")
		case statement.Has(Begin):
			if open {
				return problem("BEGIN was given inside a transaction.")
			}
			open, readOnly = true, statement.Actions[0].ReadOnly
		case statement.Has(Commit, Rollback) && !open:
			return problem(statement.Actions[0].What + " was given with no transaction open in this call.")
		case statement.Has(Commit):
			open, changedOutside, changedInside = false, changedOutside || changedInside, false
		case statement.Has(Rollback):
			if changedOutside {
				return problem("ROLLBACK would also undo the changes that this call made before BEGIN.")
			}
			open, changedInside = false, false
		case open && readOnly && statement.Has(Change):
			return problem(statement.Actions[0].What + " was given inside a read-only transaction.")
		case open:
			changedInside = changedInside || changes
		default:
			changedOutside = changedOutside || changes
		}
	}
	if open {
		return problem("The transaction was still open at the end of the call, so it was rolled back.")
	}
	return nil
}
