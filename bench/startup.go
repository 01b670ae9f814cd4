package main

import "os/exec"

// benchStartup times the commands in which starting is most of the work.
func benchStartup(b *bench) {
	b.alone("`--help`", "%.2f s", fastest(5, func() measured { return b.measure(exec.Command(b.binary, "--help")) }).wall)

	table, test := b.data("text/banking77/train.csv"), b.data("text/banking77/test.csv")
	for _, how := range [][]string{{"--model", "cnn"}, {"--effort", "quick"}, {"--effort", "standard"}} {
		b.freshHome()
		run := b.sluice(b.trainArgs(table, append(how, "--test", test)...)...)
		accuracy := decode[trainedModel](b, run).Test.Accuracy
		b.alone("banking77: `train "+how[0]+" "+how[1]+"` from an empty home", "%.1f s, accuracy %.3f", run.wall, accuracy)
	}
	ten := b.firstRows(test, 10)
	b.alone("`predict` on ten rows with that ensemble", "%.2f s", fastest(5, func() measured {
		return b.sluice("predict", "bench", ten, "--out", b.temp("scored.csv"))
	}).wall)

	// Every step of a repeated job finds its result stored, which leaves the server's start and the workflows' own steps.
	b.alone("that default job again, which is Temporal's whole cost", "%.2f s", b.sluice(b.trainArgs(table, "--test", test)...).wall)
}
