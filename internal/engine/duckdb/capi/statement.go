package capi

// #include "v2.h"
import "C"

// StatementType is the parser's name for the outermost form of a statement.
type StatementType int

// The statement types that duckgate tells apart.
const (
	SelectStatement StatementType = 1
	UpdateStatement StatementType = 3
	PragmaStatement StatementType = 17
	SetStatement    StatementType = 20
	AttachStatement StatementType = 25
	MultiStatement  StatementType = 27
)

// Statement is a parsed statement. Nothing in it has been bound or prepared.
type Statement struct {
	Type StatementType
	// Text is the statement as the parser saw it, with Unicode spaces replaced.
	Text   string
	handle C.dg_statement
}

// Statements is the result of parsing a script.
type Statements []*Statement

// Close frees the statements.
func (all Statements) Close() {
	for _, s := range all {
		s.Close()
	}
}

// Close frees the statement.
func (s *Statement) Close() { C.duckdb_v2_sql_statement_destroy(&s.handle) }

// Parse splits a script into statements. It reads up to the first NUL byte.
func (c *Conn) Parse(sql string) (Statements, error) {
	var owned texts
	defer owned.free()
	var iterator C.dg_statements
	err := try(func(e *C.dg_error) C.int {
		return C.duckdb_v2_parse_sql(c.handle, owned.add(sql).ptr, false, &iterator, e)
	})
	if err != nil {
		return nil, err
	}
	defer C.duckdb_v2_statement_iterator_destroy(&iterator)
	var all Statements
	for {
		var handle C.dg_statement
		if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_statement_iterator_next(iterator, &handle, e) }); err != nil {
			all.Close()
			return nil, err
		}
		if handle == nil {
			return all, nil
		}
		var kind C.int
		var text C.dg_text
		must(C.duckdb_v2_sql_statement_get_type(handle, &kind, nil))
		must(C.duckdb_v2_sql_statement_get_text(handle, &text, nil))
		all = append(all, &Statement{Type: StatementType(kind), Text: goString(text), handle: handle})
	}
}

// Parameters lists the names of the statement's $parameters.
func (s *Statement) Parameters() []string {
	var count C.uint64_t
	must(C.duckdb_v2_sql_statement_get_parameter_count(s.handle, &count, nil))
	names := make([]string, count)
	for i := range count {
		var name C.dg_text
		must(C.duckdb_v2_sql_statement_get_parameter_name(s.handle, i, &name, nil))
		names[i] = goString(name)
	}
	return names
}

// TokenKind is the lexical class of a token.
type TokenKind int

// The lexical classes.
const (
	Keyword TokenKind = iota + 1
	Identifier
	StringLiteral
	NumberLiteral
	Operator
	comment
	terminator
	endOfInput
)

// Token is a piece of SQL text, quotes included.
type Token struct {
	Kind  TokenKind
	Start int
	Text  string
}

// Tokens runs DuckDB's tokenizer, leaving out comments and semicolons.
func (c *Conn) Tokens(sql string) ([]Token, error) {
	var owned texts
	defer owned.free()
	var iterator C.dg_tokens
	if err := try(func(e *C.dg_error) C.int { return C.duckdb_v2_tokenize_sql(c.handle, owned.add(sql), &iterator, e) }); err != nil {
		return nil, err
	}
	defer C.duckdb_v2_token_iterator_destroy(&iterator)
	var tokens []Token
	var kind C.int
	var start, length C.uint64_t
	for {
		must(C.duckdb_v2_token_iterator_next(iterator, &kind, &start, &length, nil))
		switch kind := TokenKind(kind); kind {
		case endOfInput:
			return tokens, nil
		case comment, terminator:
		default:
			tokens = append(tokens, Token{Kind: kind, Start: int(start), Text: sql[start : start+length]})
		}
	}
}
