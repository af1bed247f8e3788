package param_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/param"
)

type raw = json.RawMessage

func of(t param.Type) param.Param { return param.Param{Type: t} }

func arrayOf(t param.Type) param.Param { return param.Param{Type: param.Array, Items: t} }

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		param     param.Param
		good, bad string
	}{
		{of(param.String), `"" "1"`, `1 true [] {}`},
		{of(param.Boolean), `true false`, `"true" 1`},
		{of(param.Integer), `-1 2.0 1e3 "9007199254740992" 1e38`, `1.5 "1" "9007199254740991" 2e38 true`},
		{of(param.Number), `1.5 -1e-9`, `"1.5" "NaN" "1/3" 1e99999 ` + strings.Repeat("9", 401)},
		{of(param.Date), `"2024-02-29"`, `"2023-02-29" "2024-02-29T00:00" 20240229`},
		{of(param.Timestamp), `"2024-02-29" "2024-02-29T10:00" "2024-02-29T10:00:00.5+02"`, `"10:00" "2024-02-29T25:00"`},
		{param.Param{Type: param.Number, Minimum: raw("0.1"), Maximum: raw("9007199254740992")}, `0.1 9007199254740992`, `0.09999999999999999999 9007199254740993`},
		{param.Param{Type: param.Number, Enum: []raw{raw("10")}}, `10.0 1e1`, `1`},
		{param.Param{Type: param.Array, Items: param.String, Enum: param.Choices("a")}, `[] ["a","\u0061"]`, `"a" ["a","A"] [null]`},
	} {
		for values, accepted := range map[string]bool{c.good: true, c.bad: false} {
			for value := range strings.FieldsSeq(values) {
				if err := c.param.Check(raw(value)); (err == nil) != accepted {
					t.Errorf("the %s %.40s: got %v", c.param.Type, value, err)
				}
			}
		}
	}
}

func TestBindKeepsValuesExactInTheNarrowestType(t *testing.T) {
	for _, c := range []struct {
		param param.Param
		value raw
		want  engine.Param
	}{
		{of(param.String), raw(`"it's\n"`), engine.Param{Type: "VARCHAR", Text: "it's\n"}},
		{of(param.Integer), raw(`2147483647.0`), engine.Param{Type: "INTEGER", Text: "2147483647"}},
		{of(param.Integer), raw(`2147483648`), engine.Param{Type: "BIGINT", Text: "2147483648"}},
		{of(param.Integer), raw(`"9223372036854775808"`), engine.Param{Type: "HUGEINT", Text: "9223372036854775808"}},
		{of(param.Number), raw(`1e-1`), engine.Param{Type: "DOUBLE", Text: "0.1"}},
		{of(param.Number), raw(`-12345678901234567.89`), engine.Param{Type: "DECIMAL(19, 2)", Text: "-12345678901234567.89"}},
		{of(param.Number), raw(strings.Repeat("1", 39)), engine.Param{Type: "DOUBLE", Text: strings.Repeat("1", 39)}},
		{of(param.Timestamp), raw(`"2024-02-29 10:00"`), engine.Param{Type: "TIMESTAMP", Text: "2024-02-29 10:00"}},
		{of(param.Timestamp), raw(`"2024-02-29T10:00:00Z"`), engine.Param{Type: "TIMESTAMPTZ", Text: "2024-02-29T10:00:00Z"}},
		{arrayOf(param.Integer), raw(`[5e9,1]`), engine.Param{Type: "BIGINT", List: true, Items: []string{"5000000000", "1"}}},
		{arrayOf(param.Date), raw(`[]`), engine.Param{Type: "DATE", List: true}},
		{arrayOf(param.Date), nil, engine.Param{Type: "DATE", List: true, Null: true}},
	} {
		if got := c.param.Bind(c.value); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.value, got, c.want)
		}
	}
}

var params = []param.Param{
	{Name: "s", Type: param.String, Required: true},
	{Name: "n", Type: param.Integer, Default: raw("7")},
	{Name: "list", Type: param.Array, Items: param.Integer},
}

func TestRead(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"s":"a","n":null}`: "a 7",
		`{"s":"","n":1e30}`:  " 2147483647",
		`null`:               `The argument "s" is required.`,
		`[]`:                 "The arguments must be a JSON object.",
		`{"s":"a","S":1}`:    `Unknown argument "S". Did you mean "s"?`,
		`{"s":1}`:            `The argument "s" must be a string; got 1.`,
	} {
		args, _, err := param.Reader{Params: params}.Read(raw(arguments))
		got := fmt.Sprintf("%s %d", args.String("s"), args.Int("n"))
		if err != nil {
			got = err.Error()
			if hint := engine.AsError(err).Hint; hint != "This tool takes s (string, required), n (integer), list (array)." {
				t.Errorf("%s: the hint is %q", arguments, hint)
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestCheckDeclaration(t *testing.T) {
	for want, p := range map[string]param.Param{
		"<nil>":              {Type: param.Array, Items: param.Integer, Minimum: raw("1"), Maximum: raw("1"), Enum: []raw{raw("1")}, Default: raw("[1]")},
		"items goes with":    {Type: param.String, Items: param.String},
		`the type "array"`:   arrayOf(param.Array),
		"are numbers":        {Type: param.String, Maximum: raw("1")},
		"above its maximum":  {Type: param.Number, Minimum: raw("2"), Maximum: raw("1")},
		`the enum value "a"`: {Type: param.Date, Enum: param.Choices("a")},
		"the default 0":      {Type: param.Integer, Minimum: raw("1"), Default: raw("0")},
	} {
		if got := fmt.Sprint(p.CheckDeclaration()); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
