// Package secret keeps credentials out of replies and logs.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands in for a credential.
const Mask = "***"

// minLength keeps a toy token, such as "a", from blanking ordinary words.
const minLength = 6

// shapes matches the text before a credential, the credential, and what ends it.
// A credential holds no space, comma, bracket or semicolon, so that SQL which
// imitates one cannot hide a statement or a column list.
var shapes = sync.OnceValue(func() *regexp.Regexp {
	const (
		name   = `\b(?:\w+_)?(?:secret|password|token|(?:access|api|encryption|private)_key)`
		letter = `\w+/=.~%!@#$^*?-`
		inURL  = `\s/;,()|'"\\`
	)
	return regexp.MustCompile(`(?i)((?:token|password|secret)=)[` + letter + `]+` +
		`|(` + name + `(?:\s+(?:to\s+)?|\s*(?:=>?|:=)\s*)'|'bearer )[&` + letter + `]+` +
		`|(://[^:@` + inURL + `]*:)[^` + inURL + `]+(@)` +
		`|\beyJ[\w-]+\.[\w-]+\.[\w-]*`)
})

// Redact masks the known credentials in a text, and whatever has the shape of one.
func Redact(text string, known ...string) string {
	// The longest go first, as one may hold another.
	for _, credential := range slices.SortedFunc(slices.Values(known), func(a, b string) int { return len(b) - len(a) }) {
		if len(credential) >= minLength {
			text = strings.ReplaceAll(text, credential, Mask)
		}
	}
	return shapes().ReplaceAllString(text, "${1}${2}${3}"+Mask+"${4}")
}
