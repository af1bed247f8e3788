package datafile

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func TestJSONIsCheckedAsTheStandardLibraryDoes(t *testing.T) {
	const record = ` {"a":-10.5e+3, "b\n\u00eF":[true,false,null,{},[],0,"\"\\\/"],"c":{"d":0.1E2}}` + "\r\n"
	const bytes = "{}[],:\"\\/ \t\r\n\x00\x0b\x1f\x7f019.eE+-utfnga"
	random, valid := rand.New(rand.NewPCG(1, 3)), 0
	for range 50_000 {
		text := record
		for range 1 + random.IntN(2) {
			at, from := random.IntN(len(text)), random.IntN(len(bytes))
			text = text[:at] + bytes[from:from+random.IntN(2)] + text[at+random.IntN(2):]
		}
		if random.IntN(10) == 0 {
			text = text[:2+random.IntN(len(text)-2)]
		}
		s := jsonScan{text: text}
		end := s.space(s.value(s.space(0)))
		got, want := !s.invalid && end == len(text), json.Valid([]byte(text))
		if got != want {
			t.Fatalf("%q is taken to be valid: %v, want %v", text, got, want)
		}
		if got {
			valid++
		}
	}
	if valid < 1000 {
		t.Errorf("only %d were valid", valid)
	}
}
