package pattern

import "regexp/syntax"

// Pieces returns texts that every match contains.
func (p *Like) Pieces() (pieces []string) {
	for _, s := range p.segments {
		for _, piece := range s {
			pieces = append(pieces, string(piece.literal))
		}
	}
	return pieces
}

// Pieces returns texts that every match contains.
func (re *Regexp) Pieces() []string { return re.pieces }

func piecesOf(re *syntax.Regexp) (pieces []string) {
	if literal, ok := literalOf(re); ok {
		return []string{literal}
	}
	if re.Op == syntax.OpConcat || re.Op == syntax.OpCapture || re.Op == syntax.OpPlus {
		for _, sub := range re.Sub {
			pieces = append(pieces, piecesOf(sub)...)
		}
	}
	return pieces
}

// maxNeedles bounds the searches through all texts that may spare running a pattern.
const maxNeedles = 8

// needlesOf returns literals of which every match of re has one, as long as can be found.
func needlesOf(re *syntax.Regexp) (needles []string) {
	if spellings := spellingsOf(re); spellings != nil {
		return spellings
	}
	offer := func(others []string) {
		if shortest(others) > shortest(needles) {
			needles = others
		}
	}
	var run []string // the spellings of the last few parts of a concatenation
	for _, sub := range re.Sub {
		switch others := needlesOf(sub); re.Op {
		case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
			own := spellingsOf(sub)
			if run = joinSpellings(run, own); run == nil {
				run = own
			}
			offer(others)
			offer(run)
		case syntax.OpAlternate:
			if needles = append(needles, others...); others == nil || len(needles) > maxNeedles {
				return nil
			}
		}
	}
	return needles
}

// spellingsOf returns all that re matches, if that is a few literals.
func spellingsOf(re *syntax.Regexp) (spellings []string) {
	if literal, ok := literalOf(re); ok {
		return []string{literal}
	}
	if re.Op == syntax.OpCapture {
		return spellingsOf(re.Sub[0])
	}
	for i := 0; re.Op == syntax.OpAlternate && i < len(re.Sub); i++ {
		literal, ok := literalOf(re.Sub[i])
		if spellings = append(spellings, literal); !ok || i == maxNeedles {
			return nil
		}
	}
	return spellings
}

// joinSpellings returns each of firsts before each of seconds, or nil if that is too many.
func joinSpellings(firsts, seconds []string) (joined []string) {
	const longEnough = 32 // more would hardly rule out more
	if len(firsts)*len(seconds) > maxNeedles || shortest(firsts) >= longEnough {
		return nil
	}
	for _, first := range firsts {
		for _, second := range seconds {
			joined = append(joined, first+second)
		}
	}
	return joined
}

func shortest(needles []string) (size int) {
	for i, needle := range needles {
		if i == 0 || len(needle) < size {
			size = len(needle)
		}
	}
	return size
}
