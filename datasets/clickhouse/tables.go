package clickhouse

import (
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Sluice's own columns. A table that is partitioned by them is one that Sluice made.
const (
	ownPrefix    = "sluice_"
	sourceColumn = ownPrefix + "source"
	startColumn  = ownPrefix + "window_start"
	endColumn    = ownPrefix + "window_end"
	loggedColumn = ownPrefix + "logged_at"

	outputPartitionKey = "(" + sourceColumn + ", toUInt32(" + startColumn + "), toUInt32(" + endColumn + "))"
	logPartitionKey    = "toYYYYMM(" + loggedColumn + ")"
)

// slot is the partition that holds the rows of one source and window.
type slot struct{ source, start, end int64 }

func (s slot) sql() string { return fmt.Sprintf("(%d, %d, %d)", s.source, s.start, s.end) }

// slotOf names a source by its path or query. A pipe has no name, so its first ids stand in.
func slotOf(input Query, ids tabular.Column) slot {
	name, isQuery := input.Path, strings.HasPrefix(input.Path, Prefix)
	if isQuery {
		name = Prefix + input.text()
	} else if name == "" {
		name = strings.Join(ids.Texts(), "\x00")
	}
	s := slot{source: int64(xxh3.HashString(name)>>1 | 1)} // Never 0, which rows inserted by others have.
	if isQuery && input.UsesWindow() && input.Window != nil {
		s.start, s.end = unixSeconds(input.Window.Start), unixSeconds(input.Window.End)
	}
	return s
}

func (s *sink) partitionKey() string {
	if s.destination.Append {
		return logPartitionKey
	}
	return outputPartitionKey
}

// checkOwnership refuses a target that exists and is not Sluice's.
func (s *sink) checkOwnership() error {
	if s.target.database == "" {
		if err := s.server.conn.QueryRow(s.ctx, "SELECT currentDatabase()").Scan(&s.target.database); err != nil {
			return err
		}
	}
	keys, err := s.server.lookUp(s.ctx, s.target, "partition_key")
	if err != nil {
		return err
	}
	if len(keys) > 0 && strings.Trim(keys[0], "()") != strings.Trim(s.partitionKey(), "()") {
		return usererr.New("%s exists and was not made by Sluice for this purpose, so it is left alone", s.destination.Path).
			Then("name a table that does not exist yet")
	}
	return s.checkViews()
}

// checkViews refuses a target whose materialized views would fall behind: they see inserts, and not a swapped partition.
func (s *sink) checkViews() error {
	if s.destination.Append {
		return nil
	}
	views, err := s.server.lookUp(s.ctx, s.target, "arrayStringConcat(dependencies_table, ', ')")
	if err != nil || len(views) == 0 || views[0] == "" {
		return err
	}
	const problem = "%s feeds the materialized view %s, which would get none of its new rows, since Sluice swaps them in whole"
	return usererr.New(problem, s.destination.Path, views[0]).
		Then("make that a plain or a refreshable view, or give --out another table")
}

// prepareTables creates or widens the target, and creates the staging table. id is -1 for a log.
func (s *sink) prepareTables(columns []namedType, id int) error {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		definitions[i] = quoteName(column.name) + " " + column.kind
	}
	order := loggedColumn
	if id >= 0 {
		order = quoteName(columns[id].name)
	}
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = MergeTree() PARTITION BY %s ORDER BY %s",
		s.target.sql(), strings.Join(definitions, ", "), s.partitionKey(), order)
	if err := s.server.conn.Exec(s.ctx, create); err != nil {
		return err
	}
	if err := s.checkOwnership(); err != nil { // Someone may have made the table since the first look.
		return err
	}
	if err := s.addColumns(columns); err != nil || id < 0 {
		return err
	}
	if err := s.sweepStaging(); err != nil {
		return err
	}
	s.staging = tableName{s.target.database, fmt.Sprintf("%s%d_%s", stagingPrefix, time.Now().Unix(), rand.Text())}
	return s.server.conn.Exec(s.ctx, "CREATE TABLE "+s.staging.sql()+" AS "+s.target.sql())
}

// addColumns lets a job gain an output, such as a priority, with no migration by hand.
func (s *sink) addColumns(wanted []namedType) error {
	existing, err := s.server.describe(s.ctx, s.target.sql())
	if err != nil {
		return err
	}
	var additions []string
	for _, column := range wanted {
		at := slices.IndexFunc(existing, func(other namedType) bool { return other.name == column.name })
		if at < 0 {
			additions = append(additions, "ADD COLUMN "+quoteName(column.name)+" "+column.kind)
			continue
		}
		have, _ := baseType(existing[at].kind)
		if want, _ := baseType(column.kind); have != want {
			return usererr.New("the column %q of %s is %s, and this output has %s", column.name, s.destination.Path, have, want).
				Then("give --out another table")
		}
	}
	if len(additions) == 0 {
		return nil
	}
	return s.server.conn.Exec(s.ctx, "ALTER TABLE "+s.target.sql()+" "+strings.Join(additions, ", "))
}

const stagingPrefix = ownPrefix + "staging_"

var stagingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + stagingPrefix + `(\d+)_[A-Z2-7]{26}$`) })

// sweepStaging drops the staging tables of runs that were killed long ago.
func (s *sink) sweepStaging() error {
	var names []string
	const query = "SELECT groupArray(name) FROM system.tables WHERE database = ? AND name LIKE ?"
	if err := s.server.conn.QueryRow(s.ctx, query, s.target.database, stagingPrefix+"%").Scan(&names); err != nil {
		return err
	}
	for _, name := range names {
		parts := stagingName().FindStringSubmatch(name)
		if parts == nil {
			continue
		}
		if created, err := strconv.ParseInt(parts[1], 10, 64); err == nil && time.Since(time.Unix(created, 0)) > longestRun {
			if err := s.server.conn.Exec(s.ctx, "DROP TABLE IF EXISTS "+tableName{s.target.database, name}.sql()); err != nil {
				return err
			}
		}
	}
	return nil
}

// swapIn replaces the slot's rows by the staged ones in one step.
func (s *sink) swapIn() error {
	var staged uint64
	if err := s.server.conn.QueryRow(s.ctx, "SELECT count() FROM "+s.staging.sql()).Scan(&staged); err != nil {
		return err
	}
	if staged != s.rows {
		return fmt.Errorf("the server holds %d of the %d rows that were sent", staged, s.rows)
	}
	swap := "REPLACE PARTITION " + s.slot.sql() + " FROM " + s.staging.sql()
	if staged == 0 {
		swap = "DROP PARTITION " + s.slot.sql()
	}
	if err := s.server.conn.Exec(s.ctx, "ALTER TABLE "+s.target.sql()+" "+swap); err != nil {
		return err
	}
	return s.dropCoveredWindows()
}

// dropCoveredWindows removes the same source's windows that lie inside this one, whose rows have just been written
// again. That happens when a run fails after its commit, and the next one catches up from the same start.
func (s *sink) dropCoveredWindows() (err error) {
	query := fmt.Sprintf("SELECT DISTINCT toInt64(%s) AS low, toInt64(%s) AS high FROM %s WHERE %s = %d AND low >= %d AND high <= %d",
		startColumn, endColumn, s.target.sql(), sourceColumn, s.slot.source, s.slot.start, s.slot.end)
	rows, err := s.server.conn.Query(s.ctx, query)
	if err != nil {
		return err
	}
	var covered []slot
	for other := s.slot; err == nil && rows.Next(); {
		if err = rows.Scan(&other.start, &other.end); other != s.slot {
			covered = append(covered, other)
		}
	}
	if err := errors.Join(err, rows.Err(), rows.Close()); err != nil {
		return err
	}
	for _, other := range covered {
		if err := s.server.conn.Exec(s.ctx, "ALTER TABLE "+s.target.sql()+" DROP PARTITION "+other.sql()); err != nil {
			return err
		}
	}
	return nil
}
