// Package bundle is the container of every stored model and checkpoint: JSON documents and named tensors.
//
// On disk a bundle is an uncompressed zip archive, so each entry has a checksum and ordinary tools can open it.
// Tensors are row-major and little-endian, in no kernel's layout.
package bundle

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// Number is an element type of a tensor.
type Number interface {
	int8 | uint8 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// Bundle is a set of named entries, or a view of those under one prefix.
// It shares memory with the tensors put in and got out: copy what you will change while the bundle is in use.
type Bundle struct {
	entries map[string]entry
	prefix  string
}

type entry struct {
	Type  string `json:"type"` // "json", or the element type's Go name
	Shape []int  `json:"shape,omitempty"`
	data  []byte
}

const jsonType = "json"

// New returns an empty bundle.
func New() *Bundle { return &Bundle{entries: map[string]entry{}} }

// Sub returns the view of b under name, in which a part of a model keeps its own entries.
func (b *Bundle) Sub(name string) *Bundle {
	return &Bundle{entries: b.entries, prefix: b.prefix + name + "/"}
}

// Has reports whether the named entry exists.
func (b *Bundle) Has(name string) bool {
	_, found := b.entries[b.prefix+name]
	return found
}

// Add puts every entry of other into b.
func (b *Bundle) Add(other *Bundle) {
	added := map[string]entry{}
	for name, e := range other.entries {
		if rest, inView := strings.CutPrefix(name, other.prefix); inView {
			added[b.prefix+rest] = e
		}
	}
	for name, e := range added {
		b.entries[name] = e
	}
}

// PutJSON stores value as a JSON document.
func PutJSON[T any](b *Bundle, name string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", b.prefix+name, err)
	}
	b.entries[b.prefix+name] = entry{Type: jsonType, data: data}
	return nil
}

// JSON decodes the named document.
func JSON[T any](b *Bundle, name string) (T, error) {
	var value T
	e, err := b.find(name, jsonType)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(e.data, &value); err != nil {
		return value, fmt.Errorf("%w: %s: %w", ErrCorrupt, b.prefix+name, err)
	}
	return value, nil
}

// PutTensor stores values with the given shape; with none, as a vector.
func PutTensor[T Number](b *Bundle, name string, values []T, shape ...int) {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	if !holds(shape, len(values)) {
		panic(fmt.Sprintf("bundle: %s has %d values, not %v", name, len(values), shape))
	}
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
	b.entries[b.prefix+name] = entry{Type: typeName[T](), Shape: shape, data: data}
}

// Tensor returns the named tensor's values. If a shape is given, the tensor must have it.
func Tensor[T Number](b *Bundle, name string, shape ...int) ([]T, error) {
	e, err := b.find(name, typeName[T]())
	if err != nil {
		return nil, err
	}
	count := len(e.data) / sizeOf[T]()
	if !holds(e.Shape, count) || len(shape) > 0 && !slices.Equal(shape, e.Shape) {
		return nil, fmt.Errorf("%w: %s has shape %v and %d values; expected %v", ErrCorrupt, b.prefix+name, e.Shape, count, shape)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(e.data))), count), nil
}

func (b *Bundle) find(name, wantType string) (entry, error) {
	e, found := b.entries[b.prefix+name]
	if !found || e.Type != wantType {
		return entry{}, fmt.Errorf("%w: no %s entry %s", ErrCorrupt, wantType, b.prefix+name)
	}
	return e, nil
}

// holds reports whether a tensor of this shape has count values. It multiplies as floats, which cannot wrap around.
func holds(shape []int, count int) bool {
	product := 1.0
	for _, size := range shape {
		if size < 0 {
			return false
		}
		product *= float64(size)
	}
	return product == float64(count)
}

func sizeOf[T Number]() int { return int(unsafe.Sizeof(T(0))) }

func typeName[T Number]() string { return fmt.Sprintf("%T", T(0)) }
