// Package e2e tests the real duckgate binary from outside, as a client would.
//
// The harness is in the harness_*_test.go files; every other file is one topic.
// No test uses the network beyond servers that it starts itself. With -short,
// TPC-H runs at scale factor 0.01 instead of 1.
package e2e
