// Package pipes makes the standard streams quick for short messages.
package pipes
