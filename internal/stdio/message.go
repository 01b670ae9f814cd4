// Package stdio is the protocol that the Python package speaks with the binary over its standard streams. The two ship
// together, so it has no version and is no public interface.
//
// A message is the length of a JSON header, as four bytes with the least significant first, then the header, then the bytes of
// the files that it lists. The client sends one Request at a time, and reads replies until one is not a Step.
// It stops the process by closing its input.
package stdio

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"sync"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Files are the tables and models that travel with a message, by name. A request refers to them by datasets.MemoryPrefix.
type Files map[string][]byte

// The names of the files that are not a job's own.
const (
	DataFile   = "data"
	OutFile    = "out"
	ModelFile  = "model"
	ReportFile = "report"
)

// Request has one of its fields set.
type Request struct {
	Job      *Job   `json:"job"`
	Open     string `json:"open"` // a classifier, which stays loaded for Score
	Score    *Score `json:"score"`
	Describe bool   `json:"describe"` // every kind's keys
}

// Job is a job of a Kind, or the one in a File, with Keys set on it.
type Job struct {
	Kind       string          `json:"kind"`
	File       string          `json:"file"`
	Keys       json.RawMessage `json:"keys"`
	AsWorkflow bool            `json:"as_workflow"` // even if its own command would do it at once
	// Unregistered runs the job in a home of its own, which is removed when the job ends.
	Unregistered bool `json:"unregistered"`
	// SendModel asks for the classifier that the job makes.
	SendModel bool `json:"send_model"`
}

// Score scores DataFile into OutFile.
type Score struct {
	Keys json.RawMessage `json:"keys"` // of a predict job
	// Probabilities asks for one list for each row, in the order of the classes, in place of predict's columns.
	Probabilities bool `json:"probabilities"`
}

// Reply is a Step, an Error, or what was asked for.
type Reply struct {
	Step  *Step    `json:"step,omitempty"`
	Error *Failure `json:"error,omitempty"`

	Result  json.RawMessage        `json:"result,omitempty"`  // as --json prints it
	Summary string                 `json:"summary,omitempty"` // as it is printed for people
	Tables  []datasets.MemoryTable `json:"tables,omitempty"`
	Model   *Description           `json:"model,omitempty"`
	Notes   []string               `json:"notes,omitempty"`
	Kinds   map[string][]job.Key   `json:"kinds,omitempty"`
	// Reusable says that the job needed no Temporal server, so the process may stay for another.
	Reusable bool `json:"reusable,omitempty"`

	Files Files `json:"-"`
}

// AddTables adds those that were written to memory.
func (r *Reply) AddTables(memory *datasets.Memory) {
	r.Tables = memory.Tables()
	for _, table := range r.Tables {
		r.AddFile(table.Name, table.Arrow)
	}
}

// AddFile adds a file.
func (r *Reply) AddFile(name string, content []byte) {
	if r.Files == nil {
		r.Files = Files{}
	}
	r.Files[name] = content
}

// Step tells how a step of the request is going.
type Step struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Detail   string `json:"detail"`
	Done     int64  `json:"done"`
	Total    int64  `json:"total"` // 0 if it is unknown
	Finished bool   `json:"finished"`
}

// Failure is an error, and whether the user can mend it.
type Failure struct {
	*usererr.Error
	BadInput bool `json:"bad_input"`
}

type header[B Request | Reply] struct {
	Body  B          `json:"body"`
	Files []fileSize `json:"files"`
}

type fileSize struct {
	Name string `json:"name"`
	Size int    `json:"size"`
}

// Read returns the next request.
func Read(in io.Reader) (Request, Files, error) {
	var length uint32
	if err := binary.Read(in, binary.LittleEndian, &length); err != nil {
		return Request{}, nil, err
	}
	var head header[Request]
	encoded, err := io.ReadAll(io.LimitReader(in, int64(length)))
	if err == nil {
		err = json.Unmarshal(encoded, &head)
	}
	if err != nil {
		return Request{}, nil, err
	}
	files := Files{}
	for _, file := range head.Files {
		files[file.Name] = make([]byte, file.Size)
		if _, err := io.ReadFull(in, files[file.Name]); err != nil {
			return Request{}, nil, err
		}
	}
	return head.Body, files, nil
}

// Client sends replies. It is safe for concurrent use.
type Client struct {
	mutex sync.Mutex
	out   *bufio.Writer
}

// NewClient returns the client at the other end of out.
func NewClient(out io.Writer) *Client { return &Client{out: bufio.NewWriterSize(out, 64<<10)} }

// Send writes a reply.
func (c *Client) Send(reply Reply) error {
	head := header[Reply]{Body: reply, Files: []fileSize{}}
	for name, content := range reply.Files {
		head.Files = append(head.Files, fileSize{name, len(content)})
	}
	encoded, err := json.Marshal(head)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// The writer keeps its first error for Flush.
	_, _ = c.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), encoded...))
	for _, file := range head.Files {
		_, _ = c.out.Write(reply.Files[file.Name])
	}
	return c.out.Flush()
}

// Step sends progress. If the client is gone, the end of its input says so.
func (c *Client) Step(step Step) { _ = c.Send(Reply{Step: &step}) }

// Write drops the lines that are meant for a terminal. One has the token of the server's UI, which a notebook would save.
func (*Client) Write(line []byte) (int, error) { return len(line), nil }
