package datasets

import (
	"context"
	"errors"
	"io"
)

var errPending = errors.New("xlsx and ClickHouse are not built yet")

func openClickHouse(context.Context, Source) (stream, error)      { return nil, errPending }
func createClickHouse(context.Context, Destination) (sink, error) { return nil, errPending }
func (d Destination) checkTable() error                           { return errPending }
func openExcel(*input, string, *notes) (decoder, error)           { return nil, errPending }

type excelEncoder struct{ out io.Writer }

func (*excelEncoder) write([]outputColumn) error { return errPending }
func (*excelEncoder) finish() error              { return errPending }
