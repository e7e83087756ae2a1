package graph

import (
	"errors"
	"sync"
)

var errLoadPanicked = errors.New("a load that this field shares with others panicked")

// lazy is a value that is loaded once, by whichever field first needs it.
type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) get(load func() (T, error)) (T, error) {
	l.once.Do(func() {
		l.err = errLoadPanicked
		l.value, l.err = load()
	})
	return l.value, l.err
}

// must is get for a load that cannot fail.
func (l *lazy[T]) must(load func() T) T {
	value, err := l.get(func() (T, error) { return load(), nil })
	if err != nil {
		panic(err)
	}
	return value
}

// lazies holds a lazy value for each key, such as a field's arguments.
type lazies[K comparable, T any] struct {
	mu    sync.Mutex
	byKey map[K]*lazy[T]
}

func (l *lazies[K, T]) get(key K, load func() (T, error)) (T, error) {
	l.mu.Lock()
	value := l.byKey[key]
	if value == nil {
		if l.byKey == nil {
			l.byKey = map[K]*lazy[T]{}
		}
		value = new(lazy[T])
		l.byKey[key] = value
	}
	l.mu.Unlock()
	return value.get(load)
}
