package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/duckgate/duckgate/internal/text/jsontext"
)

// encode spares a result, which is compact JSON already, the SDK's second scan.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || len(response.Result) == 0 {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw())
	line := make([]byte, 0, len(response.Result)+len(id)+64)
	line = append(append(line, `{"jsonrpc":"2.0","id":`...), id...)
	line = append(append(line, `,"result":`...), response.Result...)
	return append(line, '}'), err
}

// refusal is the error reply to a message that the SDK never sees.
func refusal(id json.RawMessage, code int, reason string) []byte {
	if id == nil || !utf8.Valid(id) {
		id = json.RawMessage("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, jsontext.AppendString(nil, reason))
}

// trailingID matches an id that is a message's last member, or next to last before "jsonrpc".
var trailingID = regexp.MustCompile(`,\s*"id"\s*:\s*(-?(?:0|[1-9]\d*)|"[ !#-\[\]-~]*")\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?}$`)

// findID looks for the id at either end of a broken or shortened message, so
// that its client stops waiting. It returns nil if there is none.
func findID(message []byte) json.RawMessage {
	if match := trailingID.FindSubmatch(message[max(len(message)-512, 0):]); match != nil {
		return match[1]
	}
	decoder := json.NewDecoder(bytes.NewReader(message))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" && (jsontext.IsString(value) || value[0] == '-' || ('0' <= value[0] && value[0] <= '9')) {
			return value
		}
	}
}
