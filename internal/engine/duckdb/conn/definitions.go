package conn

import (
	"context"
	"slices"

	"github.com/duckgate/duckgate/internal/engine/duckdb/check"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// Temp is the database of a connection's own objects.
const Temp = "temp"

// Definition is a view, a macro or a prepared statement: SQL that a name brings into a statement.
type Definition struct {
	// The names are in lower case. Database is empty if it was made by the script that is running.
	Database, Schema, Name string
	// File is that of its database, if it has one.
	File string
	*check.References
}

// Definitions are those that a connection sees.
type Definitions struct {
	All    []*Definition
	ByName map[string][]*Definition
	// Lasting and Temporary hold the names of the sequences.
	Lasting, Temporary map[string]bool

	attaches  uint64
	hasMacros bool
	// calls says that a definition may call a macro.
	calls   bool
	leading map[string]map[string]bool
}

const (
	filesSQL  = ` d JOIN system.main.duckdb_databases() b USING (database_name) WHERE NOT d.internal`
	viewsSQL  = `SELECT database_name, schema_name, view_name, path, sql FROM system.main.duckdb_views()` + filesSQL + ` UNION ALL SELECT 'temp', 'main', name, NULL, statement FROM system.main.duckdb_prepared_statements()`
	macrosSQL = `SELECT database_name, schema_name, function_name, path, macro_definition FROM system.main.duckdb_functions()` + filesSQL + ` AND macro_definition IS NOT NULL`
)

// KeepDefinitions comes before each script, with a count of the changes that other connections may have made.
func (c *Conn) KeepDefinitions(redefined uint64) {
	if c.redefined != redefined {
		c.definitions, c.redefined = nil, redefined
	}
}

// ForgetDefinitions has them read again when they are next needed.
func (c *Conn) ForgetDefinitions() { c.definitions = nil }

// NoteDefinitions follows a statement that has run. Adding what it made spares a script of many views from reading all after each.
func (c *Conn) NoteDefinitions(statement check.Statement) {
	for _, action := range statement.Actions {
		switch {
		case c.definitions == nil || !action.Redefines():
		case action.MakesDefinition():
			name := action.Targets[0].Name
			c.definitions.add(&Definition{Name: name[len(name)-1], References: check.ReferencesOf(c.Conn, statement.Text)})
		default:
			c.definitions = nil
		}
	}
}

// Definitions reads those that a statement could use, unless no file has been attached since it last did.
// Macros are slow to list, so they wait for a statement that calls something.
func (c *Conn) Definitions(ctx context.Context, attaches uint64, of *check.References) (*Definitions, error) {
	if c.definitions == nil || c.definitions.attaches != attaches {
		d := &Definitions{ByName: map[string][]*Definition{}, Lasting: map[string]bool{}, Temporary: map[string]bool{}, attaches: attaches}
		sequences, err := c.Texts(ctx, "SELECT database_name, sequence_name FROM system.main.duckdb_sequences()")
		if err == nil {
			err = c.readDefinitions(ctx, d, viewsSQL)
		}
		if err != nil {
			return nil, err
		}
		for _, row := range sequences {
			if row[0] == Temp {
				d.Temporary[sqltext.Fold(row[1])] = true
			} else {
				d.Lasting[sqltext.Fold(row[1])] = true
			}
		}
		c.definitions = d
	}
	d := c.definitions
	if !d.hasMacros && (of.Calls || (d.calls && slices.ContainsFunc(of.Names, d.defines))) {
		if err := c.readDefinitions(ctx, d, macrosSQL); err != nil {
			return nil, err
		}
		d.hasMacros = true
	}
	return d, nil
}

func (c *Conn) readDefinitions(ctx context.Context, d *Definitions, sql string) error {
	rows, err := c.Texts(ctx, sql)
	if err != nil {
		return err
	}
	for _, row := range rows {
		d.add(&Definition{sqltext.Fold(row[0]), sqltext.Fold(row[1]), sqltext.Fold(row[2]), row[3], check.ReferencesOf(c.Conn, row[4])})
	}
	return nil
}

func (d *Definitions) add(one *Definition) {
	d.All, d.ByName[one.Name] = append(d.All, one), append(d.ByName[one.Name], one)
	d.calls, d.leading = d.calls || one.Calls, nil
}

func (d *Definitions) defines(name []string) bool { return d.ByName[name[len(name)-1]] != nil }

// LeadingTo returns the names of the definitions that pass a test, and of all that may use those. It remembers them by a key.
func (d *Definitions) LeadingTo(key string, test func(*check.References) bool) map[string]bool {
	if found, known := d.leading[key]; known {
		return found
	}
	var pending []string
	users := map[string][]string{}
	for _, one := range d.All {
		if test(one.References) {
			pending = append(pending, one.Name)
		}
		for _, name := range one.Names {
			if last := name[len(name)-1]; d.defines(name) {
				users[last] = append(users[last], one.Name)
			}
		}
	}
	found := map[string]bool{}
	for i := 0; i < len(pending); i++ {
		if name := pending[i]; !found[name] {
			found[name], pending = true, append(pending, users[name]...)
		}
	}
	if d.leading == nil {
		d.leading = map[string]map[string]bool{}
	}
	d.leading[key] = found
	return found
}
