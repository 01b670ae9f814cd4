package kernels

import "golang.org/x/sys/cpu"

// supported lists the versions that this processor runs, slowest first.
func supported() []version {
	versions := []version{plain}
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return versions
	}
	versions = append(versions, version{
		name: "avx2",
		dot:  dotAVX2, axpy: axpyAVX2, affine: affineAVX2, mulAdd: mulAddAVX2, exp: expAVX2,
		gather: gatherAVX2, scatter: scatterAVX2, windowMax: windowMaxAVX2,
		contrast: contrastAVX2, prefetch: prefetchAVX2,
		addWherePositive: addWherePositiveAVX2, addDropped: addDroppedAVX2, adam: adamAVX2,
		cell: cellAVX2, cellBack: cellBackAVX2,
		panel: 16, transpose8: transpose8AVX2,
		tiles:  [tileRows]tile{tile1AVX2, tile2AVX2, tile3AVX2, tile4AVX2, tile5AVX2, tile6AVX2},
		double: doubleAVX2, doubleColumns: 8,
	})
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return versions
	}
	wide := version{
		name: "avx512",
		dot:  dotAVX512, axpy: axpyAVX512, affine: affineAVX512, mulAdd: mulAddAVX512, exp: expAVX512,
		gather: gatherAVX512, scatter: scatterAVX512, windowMax: windowMaxAVX512,
		contrast: contrastAVX512, prefetch: prefetchAVX2,
		addWherePositive: addWherePositiveAVX512, addDropped: addDroppedAVX512, adam: adamAVX512,
		cell: cellAVX512, cellBack: cellBackAVX512,
		panel: 64, transpose8: transpose8AVX2,
		tiles:  [tileRows]tile{tile1AVX512, tile2AVX512, tile3AVX512, tile4AVX512, tile5AVX512, tile6AVX512},
		double: doubleAVX512, doubleColumns: 16,
	}
	versions = append(versions, wide)
	if !cpu.X86.HasAVX512BF16 {
		return versions
	}
	wide.name, wide.pair = "avx512bf16", pairAVX512
	wide.pairTiles = [tileRows]tile{
		pairTile1AVX512, pairTile2AVX512, pairTile3AVX512, pairTile4AVX512, pairTile5AVX512, pairTile6AVX512,
	}
	return append(versions, wide)
}
