package calendar

// layout is a format in which every field has one place: literals, and the padded
// numbers of a date and a clock. Most formats are such, and need no steps.
type layout struct {
	text []byte // with zeros for the digits
	// places has where each pair of digits is, or -1.
	places [pairCount]int
	// literals has the places of the other bytes.
	literals []int
}

// The pairs of digits in a layout.
const (
	centuryPair = iota
	yearPair
	monthPair
	dayPair
	hourPair
	minutePair
	secondPair
	pairCount
)

var pairsOfFields = map[field][]int{
	fullYear: {centuryPair, yearPair}, monthOfYear: {monthPair}, dayOfMonth: {dayPair},
	hourFrom0: {hourPair}, minuteOfHour: {minutePair}, secondOfMinute: {secondPair},
}

// layout returns nil if f has none.
func (f Format) layout() *layout {
	l := &layout{places: [pairCount]int{-1, -1, -1, -1, -1, -1, -1}}
	for _, e := range f {
		pairs := pairsOfFields[e.field]
		if e.field != literal && (pairs == nil || e.width != 2*len(pairs) || e.most != e.width || e.blank || l.places[pairs[0]] >= 0) {
			return nil
		}
		for _, pair := range pairs {
			l.places[pair], l.text = len(l.text), append(l.text, "00"...)
		}
		for i := range len(e.text) {
			l.literals, l.text = append(l.literals, len(l.text)), append(l.text, e.text[i])
		}
	}
	return l
}

// digitPairs has the text of each number below 100.
var digitPairs = func() (pairs [128][2]byte) {
	for x := range byte(100) {
		pairs[x] = [2]byte{'0' + x/10, '0' + x%10}
	}
	return pairs
}()

// append takes a year of up to four digits, and the seconds since midnight.
func (l *layout) append(dst []byte, year, month, day, clock uint32) []byte {
	dst = append(dst, l.text...)
	text := dst[len(dst)-len(l.text):]
	put := func(pair int, x uint32) {
		if at := l.places[pair]; at >= 0 {
			*(*[2]byte)(text[at : at+2]) = digitPairs[x%128]
		}
	}
	put(centuryPair, year/100)
	put(yearPair, year%100)
	put(monthPair, month)
	put(dayPair, day)
	put(hourPair, clock/3600)
	put(minutePair, clock/60%60)
	put(secondPair, clock%60)
	return dst
}

// parse reads a valid time that has all its digits. Other text may still match the format.
func (l *layout) parse(text []byte, year int64) (sec int64, ok bool) {
	if len(text) != len(l.text) {
		return 0, false
	}
	var wrong uint32
	for _, at := range l.literals {
		wrong |= uint32(text[at] ^ l.text[at])
	}
	get := func(pair int, otherwise int64) int64 {
		at := l.places[pair]
		if at < 0 {
			return otherwise
		}
		tens, ones := uint32(text[at]-'0'), uint32(text[at+1]-'0')
		wrong |= ((tens + 6) | (ones + 6)) >> 4
		return int64(10*tens + ones)
	}
	r := reading{
		100*get(centuryPair, 0) + get(yearPair, year), get(monthPair, 1), get(dayPair, 1),
		get(hourPair, 0), get(minutePair, 0), get(secondPair, 0),
	}
	return r.seconds(), wrong == 0 && r.valid()
}
