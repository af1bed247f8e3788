package param_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/duckgate/duckgate/internal/param"
	"github.com/duckgate/duckgate/internal/testkit/property"
)

func TestValuesAreTakenAsMeantOrRefused(t *testing.T) {
	const refused = "refused"
	choices := param.Param{Type: param.Array, Items: param.String, Enum: param.Choices("a", "b", "b,c")}
	for _, c := range []struct {
		param              param.Param
		given, read, write string
	}{
		{of(param.Integer), `" 5 "`, `5`, `5`},
		{of(param.Integer), `"1.5"`, refused, refused},
		{of(param.Integer), `"\"9007199254740993\""`, refused, refused},
		{of(param.Integer), `"null"`, refused, refused},
		{of(param.Number), `"1,5"`, refused, refused},
		{of(param.Number), `"12345678901234567890.12"`, `12345678901234567890.12`, `12345678901234567890.12`},
		{of(param.Boolean), `"True"`, `true`, `true`},
		{of(param.Boolean), `"no"`, refused, refused},
		{of(param.Boolean), `0`, refused, refused},
		{of(param.Boolean), `""`, ``, refused},
		{of(param.String), `""`, `""`, `""`},
		{of(param.String), `"[1]"`, `"[1]"`, `"[1]"`},
		{of(param.Timestamp), `""`, ``, ``},
		{param.Param{Type: param.Integer, Default: raw("7")}, `""`, `7`, `7`},
		{param.Param{Type: param.Date, Required: true}, `""`, refused, refused},
		{param.Param{Type: param.String, Enum: param.Choices("", "a")}, `""`, `""`, `""`},
		{arrayOf(param.Integer), `5`, `[5]`, `[5]`},
		{arrayOf(param.Integer), `"1, 2"`, `[1,2]`, `[1,2]`},
		{arrayOf(param.Integer), `"1,"`, refused, refused},
		{arrayOf(param.Integer), `"[\"1\", 2]"`, `[1,2]`, `[1,2]`},
		{arrayOf(param.Integer), `"[]"`, `[]`, `[]`},
		{arrayOf(param.Integer), `""`, ``, ``},
		{arrayOf(param.String), `"a,b"`, `["a","b"]`, refused},
		{arrayOf(param.String), `["a,b"]`, `["a,b"]`, `["a,b"]`},
		{arrayOf(param.String), `"['a']"`, refused, refused},
		{arrayOf(param.String), `{"a":1,"b":2}`, refused, refused},
		{choices, `"a,b"`, `["a","b"]`, `["a","b"]`},
		{choices, `"b,c"`, `["b,c"]`, `["b,c"]`},
	} {
		c.param.Name = "v"
		for writes, want := range map[bool]string{false: c.read, true: c.write} {
			args, _, err := param.Reader{Params: []param.Param{c.param}, Writes: writes}.Read(raw(`{"v":` + c.given + `}`))
			got := string(args["v"])
			if err != nil {
				got = refused
			}
			if got != want {
				t.Errorf("the %s %s, writes %v: got %s (%v), want %s", c.param.Type, c.given, writes, got, err, want)
			}
		}
	}
}

var everyType = []param.Param{
	{Name: "limit", Type: param.Integer},
	{Name: "amount", Type: param.Number},
	{Name: "note", Type: param.String},
	{Name: "ids", Type: param.Array, Items: param.Integer},
	{Name: "tables", Type: param.Array, Items: param.String},
	{Name: "dry_run", Type: param.Boolean},
}

func encode(t *rapid.T, value any) raw {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAClientsHabitsChangeNoValue(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		meant := map[string]any{
			"limit": rapid.Int64().Draw(t, "limit"), "amount": rapid.Float64Range(-1e30, 1e30).Draw(t, "amount"),
			"note": rapid.String().Draw(t, "note"), "dry_run": rapid.Bool().Draw(t, "dry_run"),
			"ids":    rapid.SliceOfN(rapid.Int(), 1, 4).Draw(t, "ids"),
			"tables": rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "tables"),
		}
		sent, want := maps.Clone(meant), param.Args{}
		for _, p := range everyType {
			want[p.Name] = encode(t, meant[p.Name])
			if p.Type != param.String && rapid.Bool().Draw(t, "as text") {
				sent[p.Name] = string(want[p.Name])
			}
		}
		extra := rapid.SampledFrom([]string{"toolCallId", "wait_for_previous", "_sessionID", "_"}).Draw(t, "extra")
		sent[extra] = "x"
		got, notices, err := param.Reader{Params: everyType, Writes: rapid.Bool().Draw(t, "writes")}.Read(encode(t, sent))
		if err != nil || !reflect.DeepEqual(got, want) || len(notices) != 1 || !strings.Contains(notices[0], `"`+extra+`"`) {
			t.Fatalf("got %s with %q (%v), want %s", got, notices, err, want)
		}
	})
}

// misspell makes at most one slip in a name, and then changes its style.
func misspell(t *rapid.T, name string) string {
	at, letter := rapid.IntRange(0, len(name)-2).Draw(t, "at"), rapid.StringMatching(`[a-z]`).Draw(t, "letter")
	name = rapid.SampledFrom([]string{
		name, name[:at] + name[at+1:], name[:at] + letter + name[at:], name[:at] + letter + name[at+1:],
		name[:at] + name[at+1:at+2] + name[at:at+1] + name[at+2:],
	}).Draw(t, "slip")
	name = strings.ReplaceAll(name, "_", rapid.SampledFrom([]string{"_", "", "-", " "}).Draw(t, "joint"))
	if rapid.Bool().Draw(t, "upper") {
		name = strings.ToUpper(name)
	}
	return rapid.SampledFrom([]string{"", "_", "__", "--"}).Draw(t, "prefix") + name
}

func TestAskingForADryRunNeverWrites(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		reader := param.Reader{Params: everyType[:len(everyType)-rapid.IntRange(0, 1).Draw(t, "lacks it")], Writes: rapid.Bool().Draw(t, "writes")}
		value := rapid.SampledFrom([]any{true, "true", "TRUE", " true", "", " ", "yes", "null", 1, "1", []bool{true}}).Draw(t, "value")
		for _, name := range []string{"dry_run", misspell(t, "dry_run")} {
			if args, _, err := reader.Read(encode(t, map[string]any{name: value})); err == nil && !args.Bool("dry_run") {
				t.Fatalf("%q: %#v was read as %s", name, value, args)
			}
		}
	})
}

func TestANearMissOrAClaimIsNeverIgnored(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		name := misspell(t, rapid.SampledFrom([]string{"limit", "amount", "note", "ids", "tables", "tenant"}).Draw(t, "name"))
		args, _, err := param.Reader{Params: everyType, Claimed: []string{"tenant"}}.Read(encode(t, map[string]string{name: "1"}))
		if err == nil && (args[name] == nil || name == "tenant") {
			t.Fatalf("%q was read as %s", name, args)
		}
	})
}

func TestTheNoticeOfIgnoredArgumentsStaysShort(t *testing.T) {
	var members []string
	for i := range 10_000 {
		members = append(members, fmt.Sprintf(`"%d%s":1`, i, strings.Repeat("z", 100)))
	}
	_, notices, err := param.Reader{Params: everyType}.Read(raw("{" + strings.Join(members, ",") + "}"))
	if err != nil || len(notices[0]) > 200 || !strings.Contains(notices[0], "9998 not shown") {
		t.Errorf("got %q (%v)", notices, err)
	}
}
