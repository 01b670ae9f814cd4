package kernels

import "golang.org/x/sys/cpu"

// supported lists the versions that this processor runs, slowest first.
func supported() []version {
	versions, x86 := []version{plain}, &cpu.X86
	if !x86.HasAVX2 || !x86.HasFMA {
		return versions
	}
	versions = append(versions, versionAVX2())
	if !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512VL || !x86.HasAVX512BW {
		return versions
	}
	wide := versionAVX512()
	versions = append(versions, wide)
	if !x86.HasAVX512VNNI {
		return versions
	}
	wide.name = "avx512vnni"
	wide.formats[Fast].tiles = tiles{
		vnni16Tile1AVX512, vnni16Tile2AVX512, vnni16Tile3AVX512, vnni16Tile4AVX512, vnni16Tile5AVX512, vnni16Tile6AVX512,
	}
	wide.formats[Coarse] = format{
		terms: 4, integer: true, across: int8AcrossAVX512, down: int8DownAVX512,
		tiles: tiles{vnni8Tile1AVX512, vnni8Tile2AVX512, vnni8Tile3AVX512, vnni8Tile4AVX512, vnni8Tile5AVX512, vnni8Tile6AVX512},
	}
	versions = append(versions, wide)
	if !x86.HasAVX512BF16 {
		return versions
	}
	wide.name = "avx512bf16"
	wide.formats[Fast] = format{
		terms: 2, across: bfloat16AcrossAVX512, down: bfloat16DownAVX512,
		tiles: tiles{
			bfloat16Tile1AVX512, bfloat16Tile2AVX512, bfloat16Tile3AVX512, bfloat16Tile4AVX512, bfloat16Tile5AVX512, bfloat16Tile6AVX512,
		},
	}
	return append(versions, wide)
}

func versionAVX2() version {
	floats := format{terms: 1, tiles: tiles{floatTile1AVX2, floatTile2AVX2, floatTile3AVX2, floatTile4AVX2, floatTile5AVX2, floatTile6AVX2}}
	int16s := format{
		terms: 2, integer: true, across: int16AcrossAVX2, down: int16DownAVX2,
		tiles: tiles{int16Tile1AVX2, int16Tile2AVX2, int16Tile3AVX2, int16Tile4AVX2, int16Tile5AVX2, int16Tile6AVX2},
	}
	return version{
		name: "avx2",
		dot:  dotAVX2, axpy: axpyAVX2, affine: affineAVX2, mulAdd: mulAddAVX2, exp: expAVX2,
		gather: gatherAVX2, scatter: scatterAVX2, windowMax: windowMaxAVX2,
		pair: pairAVX2, unpair: unpairAVX2, pairedWindowMax: pairedWindowMaxAVX2,
		contrast: contrastAVX2, prefetch: prefetchAVX2,
		addWherePositive: addWherePositiveAVX2, addDropped: addDroppedAVX2, adam: adamAVX2,
		cell: cellAVX2, cellBack: cellBackAVX2,
		standardize: standardizeAVX2, gate: gateAVX2, softmaxColumns: softmaxColumnsAVX2, strips: []strip{{16, floats.tiles}},
		panel: 16, formats: [precisions]format{Full: floats, Fast: int16s, Coarse: int16s},
		peaks: peaksAVX2, transpose8: transpose8AVX2,
		double: doubleAVX2, doubleColumns: 8,
	}
}

func versionAVX512() version {
	floats := format{terms: 1, tiles: tiles{
		floatTile1AVX512, floatTile2AVX512, floatTile3AVX512, floatTile4AVX512, floatTile5AVX512, floatTile6AVX512,
	}}
	int16s := format{
		terms: 2, integer: true, across: int16AcrossAVX512, down: int16DownAVX512,
		tiles: tiles{int16Tile1AVX512, int16Tile2AVX512, int16Tile3AVX512, int16Tile4AVX512, int16Tile5AVX512, int16Tile6AVX512},
	}
	return version{
		name: "avx512",
		dot:  dotAVX512, axpy: axpyAVX512, affine: affineAVX512, mulAdd: mulAddAVX512, exp: expAVX512,
		gather: gatherAVX512, scatter: scatterAVX512, windowMax: windowMaxAVX512,
		pair: pairAVX512, unpair: unpairAVX512, pairedWindowMax: pairedWindowMaxAVX512,
		contrast: contrastAVX512, prefetch: prefetchAVX2,
		addWherePositive: addWherePositiveAVX512, addDropped: addDroppedAVX512, adam: adamAVX512,
		cell: cellAVX512, cellBack: cellBackAVX512,
		standardize: standardizeAVX512, gate: gateAVX512, softmaxColumns: softmaxColumnsAVX512,
		strips: []strip{
			{64, floats.tiles},
			{32, tiles{halfTile1AVX512, halfTile2AVX512, halfTile3AVX512, halfTile4AVX512, halfTile5AVX512, halfTile6AVX512}},
			{16, tiles{
				quarterTile1AVX512, quarterTile2AVX512, quarterTile3AVX512, quarterTile4AVX512, quarterTile5AVX512, quarterTile6AVX512,
			}},
		},
		panel: 64, formats: [precisions]format{Full: floats, Fast: int16s, Coarse: int16s},
		peaks: peaksAVX512, transpose8: transpose8AVX2,
		double: doubleAVX512, doubleColumns: 16,
	}
}
