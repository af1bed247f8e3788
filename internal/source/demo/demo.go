// Package demo holds the shop database that --demo serves. Its rows are
// computed from their numbers, so every start gives the same data.
package demo

import _ "embed"

// Name is the database's name.
const Name = "shop"

// SQL builds the database.
//
//go:embed shop.sql
var SQL string
