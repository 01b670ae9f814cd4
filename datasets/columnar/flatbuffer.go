package columnar

import flatbuffers "github.com/google/flatbuffers/go"

// flatTable is a table of a FlatBuffer. Its methods panic at an offset out of range.
type flatTable struct{ *flatbuffers.Table }

func flatRoot(buffer []byte) flatTable {
	return flatTable{&flatbuffers.Table{Bytes: buffer}}.at(0)
}

func vtableOffset(slot int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*slot) }

// slot returns where a field stands in the table, or 0 if it is absent.
func (t flatTable) slot(slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(vtableOffset(slot)))
}

func (t flatTable) at(reference flatbuffers.UOffsetT) flatTable {
	return flatTable{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}}
}

func (t flatTable) child(slot int) flatTable {
	if t.slot(slot) == 0 {
		panic("a part of its metadata is missing")
	}
	return t.at(t.Pos + t.slot(slot))
}

// length returns the number of items in a vector.
func (t flatTable) length(slot int) int {
	if t.slot(slot) == 0 {
		return 0
	}
	return t.VectorLen(t.slot(slot))
}

// item returns a table from a vector of them.
func (t flatTable) item(slot, i int) flatTable {
	return t.at(t.Vector(t.slot(slot)) + flatbuffers.UOffsetT(flatbuffers.SizeUOffsetT*i))
}

// word returns the i-th 64 bits of a vector of numbers or structs.
func (t flatTable) word(slot, i int) int64 {
	return flatbuffers.GetInt64(t.Bytes[int(t.Vector(t.slot(slot)))+flatbuffers.SizeInt64*i:])
}
