package source

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/secret"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// reservedNames are those that DuckDB gives to no attached database.
var reservedNames = []string{"main", "temp", "system"}

// cutName cuts at the first "=", unless that is inside a path or a URL.
func cutName(text string) (name, address string, found bool) {
	name, address, found = strings.Cut(text, "=")
	if !found || strings.ContainsAny(name, `/\:`) {
		return "", text, false
	}
	return name, address, true
}

// Split parts a located source into the name that it was given, if any, and its address.
func Split(located string) (name, address string) {
	name, address, _ = cutName(located)
	return name, address
}

// Address is a located source without the name that it was given.
func Address(located string) string {
	_, address := Split(located)
	return address
}

// isNamed tells NAME=SOURCE from a file's own name, such as year=2020.
func isNamed(given, dir string) bool {
	_, _, found := cutName(given)
	return found && !exists(given, dir)
}

func exists(path, dir string) bool {
	path, err := Absolute(path, dir)
	if err == nil {
		_, err = os.Lstat(path)
	}
	return err == nil
}

// locateNamed repeats nothing doubtful in its errors, since either side of the "=" may hold a credential.
func locateNamed(given, dir string) (string, error) {
	name, address, _ := cutName(given)
	isOdd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && r != '-'
	}
	switch {
	case name == "" || strings.ContainsFunc(name, isOdd):
		return "", engine.Errorf(engine.ValueError, `In NAME=SOURCE, the name must be made of letters, digits, "_" and "-". For a file with "=" in its name, start the path with "./".`)
	case slices.Contains(reservedNames, sqltext.Fold(name)):
		return "", engine.Errorf(engine.ValueError, "DuckDB reserves the name %s, so no source can have it.", name)
	case address == "":
		return "", engine.Errorf(engine.ValueError, `In NAME=SOURCE, the source is missing after the "=".`)
	case IsRemote(address):
		return "", engine.Errorf(engine.ValueError, "A MotherDuck or Trino source cannot be given a name: the service names its own databases.")
	}
	located, err := locateAddress(address, dir)
	if err != nil {
		return "", err
	}
	if !IsS3(address) && address != Memory && (secret.Redact(given) != given || holdsRemote(address)) && !exists(address, dir) {
		return "", engine.Errorf(engine.ValueError, "In NAME=SOURCE, the source is no file, and is not shown because it may hold a credential.")
	}
	return name + "=" + located, nil
}

func holdsRemote(address string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(address), "="), IsRemote)
}

// rank orders the claims to one name, the strongest first.
type rank int

const (
	// chosenName is that of NAME=SOURCE.
	chosenName rank = iota
	// fileName is a DuckDB file's own, which its views may use.
	fileName
	derivedName
)

// claim is a source with the name that it asks for.
type claim struct {
	Source
	rank rank
}

func (c claim) sameData(other claim) bool {
	return c.Path == other.Path && c.Data == other.Data && c.URL == other.URL && (!c.IsEmptyMemory() || c.Name == other.Name)
}

// settleNames gives each name to its strongest claim, and numbers the others. It keeps the sources' order.
func settleNames(claims []claim) ([]Source, error) {
	byRank := make([]*claim, len(claims))
	for i := range claims {
		byRank[i] = &claims[i]
	}
	slices.SortStableFunc(byRank, func(a, b *claim) int { return cmp.Compare(a.rank, b.rank) })
	holders := map[string]*claim{}
	var losers []*claim
	for _, c := range byRank {
		switch holder := holders[sqltext.Fold(c.Name)]; {
		case holder == nil:
			holders[sqltext.Fold(c.Name)] = c
		case c.rank == chosenName:
			return nil, engine.Errorf(engine.ValueError, "The name %s is given to two sources.", c.Name)
		case c.rank == fileName && holder.rank == chosenName:
			return nil, engine.Errorf(engine.ValueError, "The name %s belongs to %s, whose views may use it. Choose another, or give that file a name too.", c.Name, cmp.Or(c.URL, c.Path))
		default:
			losers = append(losers, c)
		}
	}
	for _, c := range losers {
		base := c.Name
		for n := 2; holders[sqltext.Fold(c.Name)] != nil; n++ {
			c.Name = fmt.Sprintf("%s_%d", base, n)
		}
		holders[sqltext.Fold(c.Name)] = c
	}
	var sources []Source
	for _, c := range claims {
		sources = append(sources, c.Source)
	}
	return sources, nil
}
