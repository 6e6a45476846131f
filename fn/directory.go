package fn

// Documented is a function's definition, which can write its own entry, but for
// the family.
type Documented interface{ Entry() Entry }

// Directory finds definitions by any of their names, and lists their entries. It
// is for functions that have one definition each, unlike this package's own. The
// zero value is empty, and once filled it may be read by any goroutine.
type Directory[D Documented] struct {
	byName  map[string]*D
	entries []Entry
}

// Add files definitions under a family's title, and returns d.
func (d *Directory[D]) Add(family string, definitions []D) *Directory[D] {
	if d.byName == nil {
		d.byName = map[string]*D{}
	}
	for i, definition := range definitions {
		entry := definition.Entry()
		entry.Family = family
		d.entries = append(d.entries, entry)
		for _, name := range entry.Names {
			d.byName[name] = &definitions[i]
		}
	}
	return d
}

// Find returns the definition that has a name, in lower case, or nil.
func (d *Directory[D]) Find(name string) *D { return d.byName[name] }

// Entries lists the entries in the order of their adding. They must not be changed.
func (d *Directory[D]) Entries() []Entry { return d.entries[:len(d.entries):len(d.entries)] }
