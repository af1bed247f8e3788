// Package secret keeps credentials out of replies and logs.
package secret

import (
	"regexp"
	"strings"
	"sync"
)

// Mask stands in for a credential.
const Mask = "***"

// minLength keeps a toy token, such as "a", from blanking ordinary words.
const minLength = 6

// shapes matches the text before a credential, the credential, and what ends
// it. A credential holds no space or semicolon, so it cannot hide a statement.
var shapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:token|password|secret)=)[\w+/=.~%-]+` +
		`|(\b(?:secret|password|(?:\w+_)?token)\s+')[\w+/=.~%-]+` +
		`|(://[^\s/:@'"\\]*:)[^\s/;'"\\]+(@)` +
		`|\beyJ[\w-]+\.[\w-]+\.[\w-]*`)
})

// Redact masks the known credentials in a text, and whatever has the shape of one.
func Redact(text string, known ...string) string {
	for _, credential := range known {
		if len(credential) >= minLength {
			text = strings.ReplaceAll(text, credential, Mask)
		}
	}
	return shapes().ReplaceAllString(text, "${1}${2}${3}"+Mask+"${4}")
}
