// Package release has only tests. They hold the project to what each release in testdata promised:
// its Go API, its flags and names, its files and its harnesses. Those files are never rewritten.
package release
