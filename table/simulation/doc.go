// Package simulation tests package table from outside, on a file system in
// memory, against a plain model. It has only tests, and is not public API.
//
// A history is a seeded sequence of steps: transactions, ALTERs, maintenance,
// backups and restarts. During each step the disk is copied as a power loss or
// a killed process would leave it. Each copy must recover to the model's state
// from before or after the step, also if that recovery is itself interrupted,
// and a copy made once the step has returned must recover to the state after
// it. Now and then the history carries on from one of the copies.
//
// The defaults take a few seconds. The full size is
//
//	go test ./table/simulation -full -v
//
// and -seed chooses other histories. A failure prints its seed and its steps.
package simulation
