package linear

var (
	CharW   float32 = 0.5
	PairW   float32 = 1
	SkipW   float32 = 0.5
	OptW    float32 = 0.4
	LenPow          = 0.0
	IdfPow          = 1.0
	Punct           = 1.0
	Edges           = 1.0
	Tau     float32 = 4
	Bias    float32 = 1
	Tol     float32 = 0.02
	Prune   float32 = 0.005
	MinPair         = 1.0
	Unk     float32 = 0
	Rounds          = 6.0
	Chunk           = float64(48 << 20)
	NB              = 0.0
	Decay           = 0.5
)
