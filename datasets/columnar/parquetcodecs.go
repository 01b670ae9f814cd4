package columnar

import (
	"sync"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// codec unpacks a page into a buffer, and never allocates a larger one.
type codec func(into, page []byte) ([]byte, error)

// lz4Raw is what pandas, Polars and DuckDB mean by "lz4". Arrow v17 has no name for it.
const lz4Raw = compress.Compression(7)

var codecs = map[compress.Compression]codec{
	compress.Codecs.Uncompressed: copyPage,
	compress.Codecs.Gzip:         arrowCodec(compress.Codecs.Gzip),
	compress.Codecs.Brotli:       arrowCodec(compress.Codecs.Brotli),
	compress.Codecs.Snappy: func(into, page []byte) ([]byte, error) {
		if size, err := s2.DecodedLen(page); err != nil || size != len(into) {
			return nil, errFalseSize
		}
		return s2.Decode(into, page)
	},
	compress.Codecs.Zstd: func(into, page []byte) ([]byte, error) {
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(page, into[:0])
	},
	lz4Raw: func(into, page []byte) ([]byte, error) {
		size, err := lz4.UncompressBlock(page, into)
		return into[:size], err
	},
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })

func copyPage(into, page []byte) ([]byte, error) { return into[:copy(into, page)], nil }

func arrowCodec(name compress.Compression) codec {
	builtIn, _ := compress.GetCodec(name)
	return func(into, page []byte) ([]byte, error) { return builtIn.Decode(into, page), nil }
}
