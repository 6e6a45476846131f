package json

import "github.com/tsdb/tsdb/format/record"

// lead locates all that stood between a member's value and the value before, or the
// start of its object. Most rows repeat the leads of the last, and are read by
// comparing those instead of parsing them.
type lead struct{ start, length int }

// isAt reports whether the lead's text recurs at a position, with more after it.
func (l lead) isAt(data []byte, at int) bool {
	return at+l.length < len(data) && string(data[at:at+l.length]) == string(data[l.start:l.start+l.length])
}

// readRow puts the members of an object in the row.
func (s *scanner) readRow(at int) (_ int, err error) {
	from, err := s.repeatMembers(at)
	for err == nil {
		if at = from; len(s.leads) > 0 {
			var more bool
			if at, more, err = s.separator(from); !more {
				return at, err
			}
		}
		var key, value record.Cell
		if key, at, err = s.keyAfter(at); err != nil || key.Kind == 0 {
			return at, err
		}
		_, at = s.token(at)
		before := lead{from, at - from}
		if value, from, err = s.value(at, 1); err != nil {
			break
		}
		if err := s.row.Put(s.name(key), value); err != nil {
			return int(key.Start), err
		}
		s.leads = append(s.leads, before)
	}
	return from, err
}

// repeatMembers reads members for as long as they have the last row's leads, and
// forgets the other leads.
func (s *scanner) repeatMembers(at int) (_ int, err error) {
	data := s.data
	for i, l := range s.leads {
		if !l.isAt(data, at) {
			s.leads = s.leads[:i]
			break
		}
		at += l.length
		var value record.Cell
		if c := data[at]; c == '"' {
			if end := s.marks.Next(at + 1); end < len(data) && data[end] == '"' {
				s.row.Repeat(record.Cell{Start: uint32(at + 1), End: uint32(end), Kind: record.String})
				at = end + 1
				continue
			}
		} else if c-'0' <= 9 {
			end := at + record.NumberLength(data[at:])
			s.row.Repeat(record.Cell{Start: uint32(at), End: uint32(end), Kind: record.Number})
			at = end
			continue
		}
		if value, at, err = s.value(at, 1); err != nil {
			break
		}
		s.row.Repeat(value)
	}
	return at, err
}
