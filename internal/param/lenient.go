package param

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// isLeftBlank recognises the "" that forms and models send for an argument that they do not use.
func (p *Param) isLeftBlank(value json.RawMessage, writes bool) bool {
	switch {
	case p.Required || string(value) != `""`:
		return false
	case meansDryRun(p.Name) || (writes && p.Type == Boolean): // it may be all that holds a write back
		return false
	case p.Type == String:
		return p.Check(value) != nil
	}
	return true
}

// asMeant gives a value the parameter's type, and says whether that took splitting it at
// commas. What it cannot convert it leaves for Check to reject.
func (p *Param) asMeant(value json.RawMessage) (_ json.RawMessage, split bool) {
	if text := jsontext.Text(value); p.Type == Object && jsontext.IsString(value) && json.Valid(text) {
		return text, false
	}
	if p.Type != Array {
		return scalarAsMeant(p.Type, value), false
	}
	var items []json.RawMessage
	switch text := strings.TrimSpace(string(jsontext.Text(value))); {
	case text == "":
		return value, false
	case text[0] == '[':
		if json.Unmarshal([]byte(text), &items) != nil {
			return value, false
		}
	case jsontext.IsString(value) && strings.Contains(text, ",") && !p.isChoice(value):
		split = true
		for item := range strings.SplitSeq(text, ",") {
			items = append(items, jsontext.AppendString(nil, strings.TrimSpace(item)))
		}
	default:
		items = append(items, value)
	}
	array := []byte{'['}
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, scalarAsMeant(p.Items, item)...)
	}
	return append(array, ']'), split
}

func (p *Param) isChoice(value json.RawMessage) bool {
	return len(p.Enum) > 0 && p.checkScalar(value) == nil
}

// isFreeText says that a comma can be part of a value.
func (p *Param) isFreeText() bool { return p.scalar() == String && len(p.Enum) == 0 }

func scalarAsMeant(wanted Type, value json.RawMessage) json.RawMessage {
	if !jsontext.IsString(value) || !slices.Contains([]Type{Integer, Number, Boolean}, wanted) {
		return value
	}
	bare := json.RawMessage(strings.ToLower(strings.TrimSpace(string(jsontext.Text(value)))))
	if plain := (Param{Type: wanted}); json.Valid(bare) && !jsontext.IsString(bare) && plain.checkScalar(bare) == nil {
		return bare
	}
	return value
}
