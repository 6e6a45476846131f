package vec

// Batch is a set of equally long vectors. One that passes between components
// has 1 to [BatchRows] rows, is read-only to its receiver, and is valid until
// its producer is next called.
type Batch struct {
	Cols []*Vector
	Rows int
	// Pos places the batch in its stream: row i has position Pos+i, and rows
	// that come later have higher positions, though not consecutive ones. It
	// lets parallel consumers restore the order.
	Pos int64
}

// NewBatch returns an empty batch with a vector of each type.
func NewBatch(types ...Type) *Batch {
	vectors := make([]Vector, len(types))
	b := &Batch{Cols: make([]*Vector, len(types))}
	for i, t := range types {
		vectors[i].Type = t
		b.Cols[i] = &vectors[i]
	}
	return b
}

// Like returns an empty batch with b's types.
func (b *Batch) Like() *Batch {
	types := make([]Type, len(b.Cols))
	for i, v := range b.Cols {
		types[i] = v.Type
	}
	return NewBatch(types...)
}

// Reset empties b, keeping its types and memory.
func (b *Batch) Reset() {
	for _, v := range b.Cols {
		v.Reset(v.Type)
	}
	b.Rows = 0
}

// Size returns the bytes of memory that b owns.
func (b *Batch) Size() int {
	size := 0
	for _, v := range b.Cols {
		size += v.Size()
	}
	return size
}

// Append adds copies of src's rows lo to hi-1.
func (b *Batch) Append(src *Batch, lo, hi int) {
	for i, v := range b.Cols {
		v.Append(src.Cols[i], lo, hi)
	}
	b.Rows += hi - lo
}

// AppendRows adds copies of chosen rows of src.
func (b *Batch) AppendRows(src *Batch, rows []uint32) {
	for i, v := range b.Cols {
		v.AppendRows(src.Cols[i], rows)
	}
	b.Rows += len(rows)
}

// Gather makes b the chosen rows of src, valid until src changes.
func (b *Batch) Gather(src *Batch, rows []uint32) {
	for i, v := range b.Cols {
		v.Gather(src.Cols[i], rows)
	}
	b.Rows, b.Pos = len(rows), src.Pos
}

// Sequence returns the row numbers lo to hi-1, reusing buf.
func Sequence(buf []uint32, lo, hi int) []uint32 {
	buf = Sized(buf, hi-lo)
	for i := range buf {
		buf[i] = uint32(lo + i)
	}
	return buf
}
