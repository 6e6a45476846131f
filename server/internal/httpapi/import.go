package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tsdb/tsdb/engine"
	"github.com/tsdb/tsdb/format/input"
	"github.com/tsdb/tsdb/sql/bind"
	"github.com/tsdb/tsdb/table"
)

// maxReasons is how many of the skipped rows an answer explains.
const maxReasons = 100

// importReport is the answer of /imp.
type importReport struct {
	Status   string         `json:"status"`
	Location string         `json:"location"`
	Rejected int            `json:"rowsRejected"`
	Imported int64          `json:"rowsImported"`
	Period   string         `json:"partitionBy"`
	Time     string         `json:"timestamp,omitempty"`
	Columns  []importColumn `json:"columns"`
	Skipped  []string       `json:"skipped,omitempty"`
	// Created says that the table is new. Source then says how the file was read.
	Created bool   `json:"created,omitempty"`
	Source  string `json:"source,omitempty"`
}

// importColumn describes a column of the table. It never has errors, since a bad
// value fails the import, or else its whole row.
type importColumn struct {
	Name   string `json:"name"`
	Type   string `json:"type"`
	Errors int    `json:"errors"`
	Remark string `json:"remark,omitempty"` // on what was inferred
}

// importFile loads the part named "data" of a form, in one commit.
func (c *call) importFile() {
	params, err := parseParams(c.r.URL.RawQuery)
	var report *importReport
	if err = cmp.Or(c.user.Rights.CheckWrite(), err); err == nil {
		report, err = c.upload(params)
	}
	const textType = "text/plain; charset=utf-8"
	switch asJSON := params.Get("fmt") == "json"; {
	case err != nil && asJSON:
		c.answerJSON(statusOf(err), map[string]string{"status": c.Disclose(err.Error())})
	case err != nil:
		c.answer(statusOf(err), textType, fmt.Appendln(nil, c.Disclose(err.Error())))
	case asJSON:
		c.answerJSON(http.StatusOK, report)
	default:
		c.answer(http.StatusOK, textType, report.text())
	}
}

func (c *call) upload(params url.Values) (*importReport, error) {
	schema, data, err := c.readForm()
	if err != nil {
		return nil, err
	}
	params.Set("name", cmp.Or(params.Get("name"), data.FileName()))
	load, err := newImport(params, schema)
	if err != nil {
		return nil, err
	}
	name := load.Table
	if _, err := c.Engine.Table(name); errors.Is(err, table.ErrNotFound) && params.Get("create") == "false" {
		return nil, err
	}
	done, err := c.load(load, data, params.Get("overwrite") == "true")
	if err != nil {
		return nil, err
	}
	report := &importReport{Status: "OK", Location: name, Imported: done.Rows, Rejected: len(done.Skipped), Skipped: done.Skipped[:min(len(done.Skipped), maxReasons)]}
	if t, err := c.Engine.Table(name); err == nil { // or else it has been dropped already
		report.describe(&t.Schema)
	}
	if d := done.Design; d != nil {
		report.Created, report.Source = true, d.Dialect()
		for i := range min(len(d.Remarks), len(report.Columns)) {
			report.Columns[i].Remark = d.Remarks[i]
		}
	}
	return report, nil
}

// readForm reads up to the data, before which there may be a schema.
func (c *call) readForm() (schema []byte, data *multipart.Part, err error) {
	_, attributes, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type"))
	if attributes["boundary"] == "" {
		return nil, nil, errors.New("the body must be multipart/form-data, as from curl -F data=@file.csv")
	}
	body, err := c.body(c.Limits.ImportBytes)
	if err != nil {
		return nil, nil, err
	}
	for form := multipart.NewReader(body, attributes["boundary"]); err == nil; {
		switch data, err = form.NextPart(); {
		case errors.Is(err, io.EOF):
			err = errors.New(`the form has no part named "data"`)
		case err != nil:
		case data.FormName() == "data":
			return schema, data, nil
		case data.FormName() == "schema":
			schema, err = io.ReadAll(&limited{data, maxQueryBytes, maxQueryBytes})
		default:
			err = fmt.Errorf(`the form has a part named %q: it may have "schema" and then "data"`, data.FormName())
		}
	}
	return nil, nil, err
}

func (c *call) load(load *bind.Import, file *multipart.Part, replace bool) (engine.Imported, error) {
	plain, release, err := input.Decompress(file) // here, so that the limit counts what comes out
	if err != nil {
		return engine.Imported{}, err
	}
	// A cancelled import leaves its reader behind, which must not outlive the request.
	from, to := io.Pipe()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer release()
		_, err := io.Copy(to, &limited{plain, c.Limits.ImportBytes, c.Limits.ImportBytes})
		to.CloseWithError(err)
	}()
	done, err := c.Engine.Import(c.r.Context(), load, engine.Request{Stdin: from, StdinName: file.FileName(), Replace: replace, Rights: c.user.Rights})
	from.Close()
	<-copied
	return done, err
}

func (r *importReport) describe(s *table.Schema) {
	if r.Period = s.PartitionBy.String(); s.Time >= 0 {
		r.Time = s.Columns[s.Time].Name
	}
	for _, c := range s.Columns {
		r.Columns = append(r.Columns, importColumn{Name: c.Name, Type: c.Type.String()})
	}
}

// escape keeps a name's control characters off a terminal.
func escape(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// text is the report for people, under QuestDB's labels.
func (r *importReport) text() []byte {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 0, ' ', 0)
	row := func(label, value any) { fmt.Fprintf(w, "| %v\t | %v\t |\n", label, value) }
	row("Location:", escape(r.Location))
	row("Partition by", r.Period)
	row("Timestamp", cmp.Or(escape(r.Time), "NONE"))
	row("Rows handled", r.Imported+int64(r.Rejected))
	row("Rows imported", r.Imported)
	for _, c := range r.Columns {
		row(escape(c.Name), c.Type)
	}
	for _, reason := range r.Skipped {
		fmt.Fprintln(w, "skipped:", reason)
	}
	_ = w.Flush() // into memory
	return []byte(text.String())
}
