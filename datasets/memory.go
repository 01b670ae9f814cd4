package datasets

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/columnar"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// MemoryPrefix starts the path of a file that is only in this process's memory, while a Memory is open.
// Such a path is the same in every process, so a job that reads one resumes as a job on files does.
const MemoryPrefix = "memory:/"

// Memory holds the files that a client has sent, and the tables that are written for it, so that no text touches a disk.
type Memory struct {
	written map[string]MemoryTable
}

// MemoryTable is a table that was written to memory.
type MemoryTable struct {
	Name    string   `json:"name"`
	Origins []Origin `json:"origins"` // one for each column
	Arrow   []byte   `json:"-"`
}

// Origin says whether a column comes from the input. Unless the job edited it, it is then all nulls: the client has the values.
type Origin struct {
	Kept   bool `json:"kept"`
	From   int  `json:"from"`
	Edited bool `json:"edited"`
}

var memories struct {
	sync.Mutex
	open *Memory
}

// OpenMemory makes each file readable as MemoryPrefix and its name. A process has one Memory open at a time.
func OpenMemory(files map[string][]byte) *Memory {
	m := &Memory{written: map[string]MemoryTable{}}
	for name, content := range files {
		m.Hold(name, content)
	}
	memories.Lock()
	defer memories.Unlock()
	memories.open = m
	return m
}

// Hold adds a file, and returns its path.
func (*Memory) Hold(name string, content []byte) string {
	replays.Lock()
	defer replays.Unlock()
	if replays.content == nil {
		replays.content = map[string][]byte{}
	}
	replays.content[MemoryPrefix+name] = content
	return MemoryPrefix + name
}

// Tables returns the tables that have been committed, by name.
func (m *Memory) Tables() []MemoryTable {
	memories.Lock()
	defer memories.Unlock()
	return slices.SortedFunc(maps.Values(m.written), func(a, b MemoryTable) int { return strings.Compare(a.Name, b.Name) })
}

// Lacks reports whether a path is in memory, and no table has been committed to it.
func (m *Memory) Lacks(location string) bool {
	memories.Lock()
	defer memories.Unlock()
	_, written := m.written[location]
	return strings.HasPrefix(location, MemoryPrefix) && !written
}

// Close forgets the files.
func (*Memory) Close() {
	replays.Lock()
	maps.DeleteFunc(replays.content, func(location string, _ []byte) bool { return strings.HasPrefix(location, MemoryPrefix) })
	replays.Unlock()
	memories.Lock()
	defer memories.Unlock()
	memories.open = nil
}

// InMemory reports whether a path names something in the open Memory.
func InMemory(location string) bool { return memoryOf(location) != nil }

// ReadMemory returns the content of a file in the open Memory, which the caller must not change.
func ReadMemory(location string) (content []byte, found bool) {
	replays.Lock()
	defer replays.Unlock()
	content, found = replays.content[location]
	return content, found && strings.HasPrefix(location, MemoryPrefix)
}

func memoryOf(location string) *Memory {
	if !strings.HasPrefix(location, MemoryPrefix) {
		return nil
	}
	memories.Lock()
	defer memories.Unlock()
	return memories.open
}

// memorySink writes an Arrow file to a Memory.
type memorySink struct {
	memory  *Memory
	path    string
	origins []Origin
	content bytes.Buffer
	encoder tabular.Encoder

	clientHasInput bool
}

func (m *Memory) create(d Destination) *memorySink {
	sink := &memorySink{memory: m, path: d.Path, clientHasInput: InMemory(d.Input.Path)}
	sink.encoder = columnar.NewArrowEncoder(&sink.content)
	return sink
}

func (s *memorySink) Write(columns []tabular.Column) error {
	s.origins = make([]Origin, len(columns))
	for i, column := range columns {
		if !column.Kept || column.Subset || !s.clientHasInput {
			continue
		}
		if s.origins[i] = (Origin{Kept: true, From: column.From, Edited: column.Edited}); !column.Edited {
			columns[i] = tabular.NewColumn(column.Field.Name, array.NewNull(column.Values.Len()))
		}
	}
	return s.encoder.Write(columns)
}

func (s *memorySink) Commit() error {
	if err := s.encoder.Finish(); err != nil {
		return err
	}
	memories.Lock()
	defer memories.Unlock()
	s.memory.written[s.path] = MemoryTable{Name: path.Base(s.path), Origins: s.origins, Arrow: s.content.Bytes()}
	return nil
}

func (*memorySink) Abort() {}
