// Package reports writes results for people and for CI servers, reads them back, and merges them.
//
// Text from users and evaluators stays text in every format.
package reports
