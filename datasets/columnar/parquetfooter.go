package columnar

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/apache/arrow/go/v17/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

type rowGroup struct {
	rows   int64
	chunks []columnChunk // by leaf
}

type columnChunk struct {
	start, values, unpackedBytes int64
	codec                        compress.Compression
}

// allocate makes a value of a type that another module keeps internal.
func allocate[T any](pointer **T) { *pointer = new(T) }

// readMetadata sets the file's columns and row groups, and returns its number of rows.
func (f *parquetFile) readMetadata() (rows int64, err error) {
	encoded, err := readFooter(f.content, ParquetMagic)
	if err != nil {
		return 0, err
	}
	var footer metadata.FileMetaData
	allocate(&footer.FileMetaData)
	limits := &thrift.TConfiguration{MaxMessageSize: int32(min(len(encoded)+1, math.MaxInt32))} // No list is longer than the footer.
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}, limits)
	if err := footer.Read(context.Background(), protocol); err != nil {
		return 0, err
	}
	for _, group := range footer.RowGroups {
		chunks := make([]columnChunk, len(group.Columns))
		for i, column := range group.Columns {
			meta := column.MetaData
			chunks[i] = columnChunk{meta.DataPageOffset, meta.NumValues, meta.TotalUncompressedSize, compress.Compression(meta.Codec)}
			if dictionary := meta.GetDictionaryPageOffset(); dictionary > 0 {
				chunks[i].start = min(chunks[i].start, dictionary)
			}
		}
		if rows += group.NumRows; group.NumRows < 0 {
			return 0, errFalseSize
		} else if group.NumRows > 0 {
			f.groups = append(f.groups, rowGroup{group.NumRows, chunks})
		}
	}
	if footer.NumRows != rows && footer.NumRows != 0 { // Some writers leave it unset.
		return 0, errors.New("its counts of rows differ")
	}
	return rows, f.readSchema(&footer)
}

func (f *parquetFile) readSchema(footer *metadata.FileMetaData) error {
	elements := footer.FileMetaData.Schema
	for _, element := range elements {
		if int(element.GetNumChildren()) > len(elements) || element.GetTypeLength() > harmlessCount {
			return errFalseSize
		}
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil // It is newer than the library, and is read as what it is stored as.
		}
	}
	root, err := schema.FromParquet(elements)
	if err != nil {
		return err
	}
	if stored := footer.KeyValueMetadata().FindValue("ARROW:schema"); stored != nil {
		encoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*stored, "="))
		if err == nil {
			_, err = OpenArrowStream(bytes.NewReader(encoded)) // which checks it
		}
		if err != nil {
			return err
		}
	}
	columns := schema.NewSchema(root.(*schema.GroupNode))
	manifest, err := pqarrow.NewSchemaManifest(columns, footer.KeyValueMetadata(), nil)
	if err != nil {
		return err
	}
	if len(manifest.Fields) == 0 {
		return errors.New("it has no columns")
	}
	if len(manifest.Fields) > tabular.MaxColumns {
		return tabular.TooManyColumns(f.request.Name)
	}
	origins := sparkTypes(footer.KeyValueMetadata())
	for i, field := range manifest.Fields {
		origin := origins[field.Field.Name]
		if manifest.OriginSchema != nil {
			origin = manifest.OriginSchema.Field(i).Type
		}
		column := f.newNode(columns, field, origin)
		f.columns = append(f.columns, column)
		f.fields = append(f.fields, arrow.Field{Name: field.Field.Name, Type: column.kind, Nullable: true})
	}
	return nil
}

// sparkTypes returns the types of those of Spark's columns that Parquet has no word for, by name.
func sparkTypes(stored metadata.KeyValueMetadata) map[string]arrow.DataType {
	var row struct {
		Fields []struct {
			Name string
			Type json.RawMessage
		}
	}
	if text := stored.FindValue("org.apache.spark.sql.parquet.row.metadata"); text == nil || json.Unmarshal([]byte(*text), &row) != nil {
		return nil
	}
	types := map[string]arrow.DataType{}
	for _, field := range row.Fields {
		if bytes.HasPrefix(field.Type, []byte(`"interval`)) { // Those of months are 32 bits wide, and stay counts.
			types[field.Name] = arrow.FixedWidthTypes.Duration_us
		}
	}
	return types
}

// scratch is where Arrow's column readers skip values, which ours are never asked to.
var scratch sync.Pool
