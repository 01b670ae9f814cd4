package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/server/common/log/tag"

	"github.com/sluiceml/sluice/internal/disk"
)

// serverLog sends the server's warnings and errors to Sluice's log, and drops its other messages.
type serverLog struct{ options Options }

func (serverLog) Debug(string, ...tag.Tag) {}
func (serverLog) Info(string, ...tag.Tag)  {}

func (l serverLog) Warn(message string, tags ...tag.Tag)   { l.write(slog.LevelWarn, message, tags) }
func (l serverLog) Error(message string, tags ...tag.Tag)  { l.write(slog.LevelError, message, tags) }
func (l serverLog) DPanic(message string, tags ...tag.Tag) { l.write(slog.LevelError, message, tags) }

func (l serverLog) Panic(message string, tags ...tag.Tag) {
	l.write(slog.LevelError, message, tags)
	panic(message)
}

// Fatal must not return: the server goes on as though it had not.
func (l serverLog) Fatal(message string, tags ...tag.Tag) {
	l.write(slog.LevelError, message, tags)
	fmt.Fprintf(os.Stderr, "sluice: the embedded Temporal server stopped: %s\nNext: run the same command again; it resumes\n", message)
	os.Exit(1)
}

func (l serverLog) write(level slog.Level, message string, tags []tag.Tag) {
	attributes := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attributes[i] = slog.Any(t.Key(), t.Value())
		if t.Key() == "error" {
			l.watchDisk(fmt.Errorf("%v", t.Value()))
		}
	}
	l.options.Log.LogAttrs(context.Background(), level, message, attributes...)
}

// watchDisk reports a database that cannot be written, which the server would retry for ever.
func (l serverLog) watchDisk(err error) {
	if err := disk.Explain(err, l.options.Folder); disk.IsFull(err) && l.options.DiskFull != nil {
		l.options.DiskFull(err)
	}
}
