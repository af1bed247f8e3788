package reply

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// Listing is a struct with one list in it, which goes on over pages. Each page repeats the other fields.
type Listing struct {
	// FirstPage, unless zero, is the most items on the first page.
	FirstPage int

	layout listLayout
	items  *engine.Table
}

// Items is the type of the field where a listing's items go.
type Items struct{}

// itemsMark cannot occur in a string, where its quotation marks would be escaped.
const itemsMark = `{"":"items"}`

// MarshalJSON holds the place of the items.
func (Items) MarshalJSON() ([]byte, error) { return []byte(itemsMark), nil }

// List makes a listing of flat structs, whose long values are shortened like those of rows.
func List[Frame, Item any](frame Frame, items []Item) Listing {
	l := newListing(frame, false)
	for field := range reflect.TypeFor[Item]().Fields() {
		l.items.Columns = append(l.items.Columns, engine.Column{Name: field.Tag.Get("json")})
	}
	for i := range items {
		item := reflect.ValueOf(&items[i]).Elem()
		l.items.AddRow(engine.Whole, func(out []byte, column, _ int) []byte {
			switch value := reflect.Indirect(item.Field(column)); value.Kind() {
			case reflect.Invalid:
				return append(out, "null"...)
			case reflect.String:
				return jsontext.AppendString(out, value.String())
			case reflect.Bool:
				return strconv.AppendBool(out, value.Bool())
			default:
				return append(out, Encode(value.Interface())...)
			}
		})
	}
	return l
}

// ListWhole makes a listing of structs that are never shortened. Each must fit in Limits.ItemChars.
func ListWhole[Frame, Item any](frame Frame, items []Item) Listing {
	l := newListing(frame, true)
	l.items.Columns = make([]engine.Column, 1)
	for _, item := range items {
		l.items.AddRow(engine.Whole, func(out []byte, _, _ int) []byte { return append(out, Encode(item)...) })
	}
	return l
}

// ItemChars is the size of an item that leaves room on a page for the notes.
func (l Limits) ItemChars() int { return (l.PreviewChars - 300) * 9 / 10 }

func newListing[Frame any](frame Frame, whole bool) Listing {
	object := Encode(frame)
	before, after, _ := strings.Cut(string(object[1:len(object)-1]), itemsMark)
	return Listing{layout: listLayout{before, after, whole}, items: new(engine.Table)}
}

// Render implements Content.
func (l Listing) Render(w Writer) (Reply, error) {
	budget := w.Budget(0)
	if l.FirstPage > 0 {
		budget.Rows = min(budget.Rows, l.FirstPage)
	}
	return w.Cursors.First(w.Owner, Page{Table: l.items, Layout: l.layout, Budget: budget, Notice: w.Notice})
}

// listLayout writes rows as the objects of an array, between the two parts of a frame.
type listLayout struct {
	before, after string
	// whole says that each row's one cell is the object.
	whole bool
}

func (l listLayout) start(out []byte, columns []engine.Column) ([]byte, rowWriter) {
	object := objectWriter(columns)
	if l.whole {
		object = func(out []byte, cells [][]byte) []byte { return append(out, cells[0]...) }
	}
	return append(out, success+l.before+"["...), func(out []byte, index int, cells [][]byte) []byte { return object(comma(out, index), cells) }
}

func (l listLayout) finish(out []byte, n notes) []byte {
	return append(appendMembers(append(out, "]"+l.after...), n), '}')
}

// Members is an object that keeps its members in order.
type Members []Member

// Member is a name and its value.
type Member struct {
	Name  string
	Value json.RawMessage
}

// MarshalJSON implements json.Marshaler.
func (members Members) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, member := range members {
		out = append(append(jsontext.AppendString(comma(out, i), member.Name), ':'), member.Value...)
	}
	return append(out, '}'), nil
}
