package synth

import (
	"errors"
	"iter"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
)

const (
	// groupRows bounds memory: one row group's rows and compressed pages.
	groupRows = 1 << 18
	// stepRows keeps the values on their way to a page in the CPU's cache.
	stepRows = 1024
	// dictionaryBytes is where Arrow's writer gives up on a dictionary, too.
	dictionaryBytes = 1 << 20
)

// Column says how to compute one Parquet column from rows of type R. Exactly
// one of its functions is set; Text appends the value to dst.
type Column[R any] struct {
	Name  string
	Type  parquet.Node
	Int   func(row *R) int64
	Float func(row *R) float64
	Text  func(dst []byte, row *R) []byte
}

// Write writes rows as a Snappy-compressed Parquet file, unless path exists
// already. The file appears only once it is complete.
func Write[R any](path string, columns []Column[R], rows iter.Seq[R]) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	f, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	w := parquet.NewGenericWriter[any](f, schema(columns), parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(dictionaryBytes))
	if err := errors.Join(writeGroups(w, columns, rows), w.Close(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}

func writeGroups[R any](w *parquet.GenericWriter[any], columns []Column[R], rows iter.Seq[R]) error {
	var group []R
	for row := range rows {
		if len(group) == groupRows {
			if err := writeGroup(w, columns, group); err != nil {
				return err
			}
			group = group[:0]
		}
		group = append(group, row)
	}
	return writeGroup(w, columns, group)
}

func writeGroup[R any](w *parquet.GenericWriter[any], columns []Column[R], rows []R) error {
	var wg sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	errs := make([]error, len(columns))
	for i, out := range w.ColumnWriters() {
		slots <- struct{}{}
		wg.Go(func() {
			errs[i] = columns[i].write(out, rows)
			<-slots
		})
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return w.Flush()
}

func (c Column[R]) write(out *parquet.ColumnWriter, rows []R) error {
	var text []byte
	narrow := c.Type.Type().Kind() == parquet.Int32
	values := make([]parquet.Value, stepRows)
	for step := range slices.Chunk(rows, stepRows) {
		text = text[:0]
		for i := range step {
			switch row := &step[i]; {
			case narrow:
				values[i] = parquet.Int32Value(int32(c.Int(row)))
			case c.Int != nil:
				values[i] = parquet.Int64Value(c.Int(row))
			case c.Float != nil:
				values[i] = parquet.DoubleValue(c.Float(row))
			default:
				start := len(text)
				text = c.Text(text, row)
				values[i] = parquet.ByteArrayValue(text[start:])
			}
		}
		if _, err := out.WriteRowValues(values[:len(step)]); err != nil {
			return err
		}
	}
	return nil
}

// orderedGroup keeps its fields in the order given; a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func schema[R any](columns []Column[R]) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := parquet.Encoded(c.Type, &parquet.RLEDictionary)
		root.Group[c.Name] = node
		root.fields = append(root.fields, parquet.Group{c.Name: node}.Fields()...)
	}
	return parquet.NewSchema("schema", root)
}
