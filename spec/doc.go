// Package spec defines feedforward networks: graphs, layers, activations and
// what makes them valid. It also holds their files and the [Evaluator] contract.
//
// README.md states the definition in numbered clauses, which failures cite.
package spec
