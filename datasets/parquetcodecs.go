package datasets

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// lz4Raw is what pandas, Polars and DuckDB mean by "lz4". Arrow v17 has no name for it.
const lz4Raw = compress.Compression(7)

// Arrow's table of codecs has no lock, so it may only change at start-up.
func init() {
	compress.RegisterCodec(lz4Raw, lz4Codec{})
	guardCodec(compress.Codecs.Snappy, func(page []byte) uint64 {
		size, _ := binary.Uvarint(page) // If there is none, decoding says so.
		return size
	})
	guardCodec(compress.Codecs.Zstd, func(page []byte) uint64 {
		var header zstd.Header
		_ = header.Decode(page) // Likewise.
		return header.FrameContentSize
	})
}

// lz4Codec only decodes pages, which is all that a reader asks of a codec.
type lz4Codec struct{ compress.Codec }

func (lz4Codec) Decode(into, page []byte) []byte {
	size, err := lz4.UncompressBlock(page, into)
	if err != nil {
		panic(err) // as Arrow's own codecs do
	}
	return into[:size]
}

// guardedCodec refuses a page that claims to unpack to more than its header said, where the codec would allocate it.
type guardedCodec struct {
	compress.Codec
	claimedSize func(page []byte) uint64
}

func guardCodec(name compress.Compression, claimedSize func(page []byte) uint64) {
	codec, _ := compress.GetCodec(name) // It is built in.
	compress.RegisterCodec(name, guardedCodec{codec, claimedSize})
}

func (c guardedCodec) Decode(into, page []byte) []byte {
	if c.claimedSize(page) > uint64(len(into)) {
		panic(errFalseSize)
	}
	return c.Codec.Decode(into, page)
}
