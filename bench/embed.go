package main

import "fmt"

func benchEmbed(b *bench) {
	type similarity struct{ WordSim353, SimLex999 float64 }
	corpus, out := b.data("text/corpus/wikipedia.txt.gz"), b.temp("vectors.txt")
	for _, model := range []string{"skipgram", "cbow"} {
		for _, threads := range []string{"1", "2"} {
			b.freshHome()
			ours := b.sluice("embed", corpus, "--model", model, "--threads", threads, "--out", out)
			theirs := b.peer("word2vec.py", corpus, "--model", model, "--threads", threads)
			ourScore, theirScore := decode[similarity](b, b.peer("word2vec.py", "--score", out)), decode[similarity](b, theirs)
			what := fmt.Sprintf("embed, %s, threads %s: ", model, threads)
			b.seconds(what+"time against gensim", ours.wall, theirs.wall)
			b.quality(what+"WordSim-353", ourScore.WordSim353, theirScore.WordSim353)
			b.quality(what+"SimLex-999", ourScore.SimLex999, theirScore.SimLex999)
		}
	}
}
