// Bench prints Sluice's figures beside its peers', measured one after the other in the same run.
//
//	go run ./bench -python PYTHON -peers FOLDER -data FOLDER [CASE...]
//
// With no case it runs them all; a case is chosen by any prefix of its name. Run it on a quiet machine.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
)

// benchCase measures one feature. It stops at its first error, through bench.must.
type benchCase struct {
	name string
	run  func(b *bench)
}

func cases() []benchCase {
	return []benchCase{
		{"startup", benchStartup},
		{"small", benchSmall},
		{"interfaces", benchInterfaces},
		{"features", benchFeatures},
		{"cnn", benchNetwork("cnn", 20, thisProcessor)},
		{"bilstm", benchNetwork("bilstm", 6, thisProcessor)},
		{"avx2-cnn", benchNetwork("cnn", 20, onlyAVX2)},
		{"avx2-bilstm", benchNetwork("bilstm", 4, onlyAVX2)},
		{"classify-banking77", benchClassifier("banking77")},
		{"classify-clinc150", benchClassifier("clinc150")},
		{"classify-goemotions", benchClassifier("goemotions")},
		{"classify-mr", benchClassifier("mr")},
		{"classify-naics", benchClassifier("naics")},
		{"classify-reuters", benchClassifier("reuters")},
		{"classify-thucnews", benchClassifier("thucnews")},
		{"classify-thousand", benchThousandClasses},
		{"discover", benchDiscover},
		{"encode", benchEncode},
		{"few-labels", benchFewLabels},
		{"fine-tune", benchFineTunedEncoder},
		{"transfer-vectors", benchVectors},
		{"transfer-from", benchFineTuning},
		{"serve", benchServe},
		{"anonymize", benchAnonymize},
		{"detector", benchDetector},
		{"audit", benchAudit},
		{"explain", benchExplain},
		{"cascade", benchCascade},
		{"coverage", benchCoverage},
		{"unfamiliar", benchUnfamiliar},
		{"clickhouse-native", benchClickHouse("native", clickhousetest.Native)},
		{"clickhouse-http", benchClickHouse("HTTP", clickhousetest.HTTP)},
		{"sizes-growth", sizesGrowth},
		{"sizes-snapshot", sizesSnapshot},
		{"sizes-linear", sizesTraining("`train --model linear`", descriptions(6_400_000), "--model", "linear")},
		{"sizes-cnn", sizesTraining("`train --model cnn`", emails(1_000_000), "--model", "cnn")},
		{"sizes-default", sizesTraining("the default job", descriptions(1_000_000))},
		{"embed", benchEmbed},
		{"entities", benchEntities},
		{"gates-city", gatesCity},
		{"gates-million", gatesMillion},
		{"gates-quality", gatesQuality},
		{"label-aggregate", labelAggregate},
		{"label-banking77", labelLoop("banking77")},
		{"label-naics", labelLoop("naics")},
		{"label-names-banking77", labelFromNames("banking77")},
		{"label-names-clinc150", labelFromNames("clinc150")},
		{"impact", benchImpact},
	}
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.binary, "sluice", "", "the binary to measure (default: build this checkout)")
	flag.StringVar(&b.python, "python", "python3", "the Python that has the peers' libraries")
	flag.StringVar(&b.client, "client", "python/.venv/bin/python", "the Python that has Sluice's package, from make python-package")
	flag.StringVar(&b.peers, "peers", "", "the folder of the peers' scripts")
	flag.StringVar(&b.peerCommand, "peer", "", "a whole command, such as 'python3 torch_nets.py', to run as the chosen case's peer instead")
	flag.StringVar(&b.dataFolder, "data", "", "the folder of data sets, with text/, geo/, mixed/ and so on")
	flag.StringVar(&b.vectors, "vectors", "", "a file of English word vectors, for the cases that use one")
	flag.Parse()

	var chosen []benchCase
	var names []string
	for _, c := range cases() {
		names = append(names, c.name)
		if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(prefix string) bool { return strings.HasPrefix(c.name, prefix) }) {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 || b.dataFolder == "" {
		flag.Usage()
		log.Fatalf("name the data with -data, and choose from these cases: %s", strings.Join(names, " "))
	}

	var err error
	b.scratch, err = os.MkdirTemp("", "sluice-bench")
	b.must(err)
	defer os.RemoveAll(b.scratch)
	if b.binary == "" {
		b.binary = filepath.Join(b.scratch, "sluice")
		b.measure(exec.Command("go", "build", "-o", b.binary, "github.com/sluiceml/sluice"))
	}
	fmt.Println("| Measure | Sluice | Peer | Ratio |\n| --- | --- | --- | --- |")
	for _, c := range chosen {
		b.freshHome()
		c.run(b)
	}
}
