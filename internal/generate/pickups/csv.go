package pickups

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/models/gates"
)

// WriteCSV writes bookings with the columns booking, place, service, lat, lon, rider and note, and returns the true gates.
func WriteCSV(path string, options Options) (truth []Gate, err error) {
	err = atomicfile.Write(path, atomicfile.Shared, func(w io.Writer) error {
		table, rows := csv.NewWriter(w), 0
		write := func(cells ...string) { _ = table.Write(cells) } // Error returns the first failure.
		write("booking", "place", "service", "lat", "lon", "rider", "note")
		truth = Generate(options, func(r gates.Record) {
			rows++
			lat, lon := r.Pin.Degrees()
			write("b"+strconv.Itoa(rows), r.Place, r.Service, degrees(lat), degrees(lon), r.Rider, r.Note)
		})
		table.Flush()
		return table.Error()
	})
	return truth, err
}

func degrees(value float64) string { return strconv.FormatFloat(value, 'f', 6, 64) }
