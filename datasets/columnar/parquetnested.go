package columnar

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/apache/arrow/go/v17/parquet/schema"
)

// node is a column of a Parquet file, or a part of one: a leaf, a list or a struct. A map is a list of structs.
// It stands in for pqarrow's readers, which take no pages from us, and decode structs on goroutines where a panic
// would end the process.
type node struct {
	kind     arrow.DataType
	levels   file.LevelInfo
	leaf     *leaf
	children []*node
}

// newNode takes the type that the file's writer had, if it says, or else nil.
func (f *parquetFile) newNode(columns *schema.Schema, field pqarrow.SchemaField, origin arrow.DataType) *node {
	n := &node{levels: field.LevelInfo}
	if len(field.Children) == 0 {
		n.leaf = newLeaf(f, columns.Column(field.ColIndex), field, origin)
		n.kind = n.leaf.kind
		return n
	}
	var members []arrow.Field
	for i, child := range field.Children {
		var inner arrow.DataType
		if nested, ok := origin.(arrow.NestedType); ok && nested.NumFields() == len(field.Children) {
			inner = nested.Fields()[i].Type
		}
		n.children = append(n.children, f.newNode(columns, child, inner))
		members = append(members, arrow.Field{Name: child.Field.Name, Type: n.children[i].kind, Nullable: true})
	}
	if n.kind = arrow.ListOf(members[0].Type); field.Field.Type.ID() == arrow.STRUCT {
		n.kind = arrow.StructOf(members...)
	}
	return n
}

func (n *node) appendLeaves(leaves []*leaf) []*leaf {
	if n.leaf != nil {
		return append(leaves, n.leaf)
	}
	for _, child := range n.children {
		leaves = child.appendLeaves(leaves)
	}
	return leaves
}

// take returns what the node's leaves have read. It follows the definition and repetition levels of the first
// (Melnik et al. 2010, "Dremel", section 4.1).
func (n *node) take() arrow.Array {
	if n.leaf != nil {
		return n.leaf.take()
	}
	children := make([]arrow.ArrayData, len(n.children))
	for i, child := range n.children {
		children[i] = child.take().Data()
	}
	definitions, repetitions := n.appendLeaves(nil)[0].levels()
	if definitions == nil { // a struct that is always there
		return array.MakeFromData(array.NewData(n.kind, children[0].Len(), []*memory.Buffer{nil}, children, 0, 0))
	}
	isList, present := n.kind.ID() == arrow.LIST, n.levels.DefLevel
	if isList {
		present-- // Its own level is that of an item.
	}
	valid, offsets := make([]byte, len(definitions)/8+1), []int32{0}
	for i, definition := range definitions {
		var repetition int16
		if repetitions != nil {
			repetition = repetitions[i]
		}
		if definition < n.levels.RepeatedAncestorDefLevel || repetition > n.levels.RepLevel { // of an empty outer list, or of an inner one
			continue
		}
		if !isList || repetition < n.levels.RepLevel {
			bitutil.SetBitTo(valid, len(offsets)-1, definition >= present)
			offsets = append(offsets, offsets[len(offsets)-1])
		}
		if definition >= n.levels.DefLevel {
			offsets[len(offsets)-1]++
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid)}
	if isList {
		buffers = append(buffers, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets)))
	}
	length := len(offsets) - 1
	return array.MakeFromData(array.NewData(n.kind, length, buffers, children, length-bitutil.CountSetBits(valid, 0, length), 0))
}
