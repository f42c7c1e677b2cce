package reports

import "slices"

// A group is the items that share a key.
type group[T any] struct {
	Key   string
	Items []T
}

// groupBy keeps the order in which keys first occur.
func groupBy[T any](items []T, key func(T) string) (groups []group[T]) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, group[T]{Key: k})
		}
		groups[index[k]].Items = append(groups[index[k]].Items, item)
	}
	return groups
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// union returns a, followed by the items of b that it lacks.
func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}
