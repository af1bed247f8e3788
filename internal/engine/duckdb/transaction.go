package duckdb

import (
	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/engine/duckdb/capi"
	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
)

// checkShape refuses statements that are each allowed but cannot go together.
func checkShape(script check.Script, mode engine.Mode) error {
	isQuery := script[0].Type == capi.SelectStatement || script[0].Type == capi.MultiStatement
	if (mode == engine.Describe || mode == engine.Export) && (len(script) > 1 || !isQuery) {
		return engine.Errorf(engine.ValueError, "This takes exactly one query, such as a SELECT.")
	}
	_, body, _ := splitAttachments(script)
	switch {
	case body.Has(check.Attach, check.Detach):
		return engine.Errorf(engine.TransactionException, "ATTACH and DETACH cannot run in a transaction, so they must come first or last in a call.")
	case body.Has(check.WriteFile) && body.Has(check.Change):
		return engine.Errorf(engine.TransactionException, "A file cannot be committed together with changes to tables. Run COPY ... TO in a call of its own.")
	}
	return checkTransactions(script)
}

// checkTransactions makes sure that a caller's BEGIN, COMMIT and ROLLBACK can be
// honoured inside the one transaction that the whole call runs in.
func checkTransactions(script check.Script) error {
	problem := func(message string) *engine.Error {
		return engine.Errorf(engine.TransactionException, "%s Nothing was changed.", message).
			WithHint("Each call is one transaction: its statements take effect together or not at all.")
	}
	var open, readOnly, changedOutside, changedInside bool
	for _, statement := range script {
		changes := statement.Has(check.Change, check.CreateTemp)
		switch {
		case statement.Has(check.Maintenance) && len(script) > 1:
			return problem(statement.Actions[0].What + " cannot run in a transaction, so it must be the only statement of its call.")
		case statement.Has(check.Begin):
			if open {
				return problem("BEGIN was given inside a transaction.")
			}
			open, readOnly = true, statement.Actions[0].ReadOnly
		case statement.Has(check.Commit, check.Rollback) && !open:
			return problem(statement.Actions[0].What + " was given with no transaction open in this call.")
		case statement.Has(check.Commit):
			open, changedOutside, changedInside = false, changedOutside || changedInside, false
		case statement.Has(check.Rollback):
			if changedOutside {
				return problem("ROLLBACK would also undo the changes that this call made before BEGIN.")
			}
			open, changedInside = false, false
		case open && readOnly && statement.Has(check.Change):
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
