package hits

import (
	"math"
	"strconv"
	"strings"

	"github.com/tsdb/tsdb/bench/synth"
)

// One in so many one-off values is special.
const (
	googleURLEvery   = 800 // 0.016% of rows
	googleTitleEvery = 120
	// rareHostEvery gives Referer, with the sites, 3% as many hosts as rows.
	rareHostEvery = 4.65
)

// vocabulary holds invented words, each as often as it is used, so that texts
// compress about as well as language does.
type vocabulary []string

var (
	latin    = newVocabulary("b c d f h k l m n p r s t v st pr tr ch sh", "a e i o u a e o ar en in or")
	cyrillic = newVocabulary("б в г д ж з к л м н п р с т ф х ч ш ст пр", "а е и о у ы я а е о ов ен")

	zones      = []string{".ru", ".ru", ".ru", ".com", ".ua", ".net", ".org", ".by"}
	parameters = strings.Fields("id page cat sort price_from price_to region year model query ref session utm_source view")
)

func newVocabulary(onsets, rhymes string) vocabulary {
	parts := [][]string{strings.Fields(onsets), strings.Fields(rhymes)}
	v := make(vocabulary, 1<<15)
	for i := range v {
		r := synth.Rand(synth.Skewed(float64(i)/float64(len(v)), 50_000, 2))
		for j := range 2 * (1 + r.Below(2) + r.Below(3)) {
			v[i] += pick(&r, parts[j%2])
		}
	}
	return v
}

func pick(r *synth.Rand, from []string) string { return from[r.Below(len(from))] }

// start returns the randomness of an item's text, and the length at which to
// stop appending it to dst.
func (p profile) start(dst []byte, it item) (r synth.Rand, end int) {
	r = synth.Rand(it.key)
	bytes := p.meanBytes(it.kind)
	switch it.kind {
	case shelved:
		bytes *= 0.6 + 0.8*r.Float()
	case oneOff:
		bytes *= 0.4 - 0.6*math.Log(1-r.Float()) // a long tail
	}
	return r, len(dst) + int(bytes)
}

func appendHost(dst []byte, key uint64) []byte {
	r := synth.Rand(key)
	if r.Chance(0.2) {
		dst = append(dst, "www."...)
	}
	dst = append(dst, pick(&r, latin)...)
	dst = strconv.AppendInt(dst, int64(r.Below(1<<20)), 20)
	return append(dst, pick(&r, zones)...)
}

// appendPath appends a path and query string up to about end. A site's paths
// start alike, and each holds a number that makes it distinct.
func appendPath(dst []byte, s *site, r synth.Rand, end int) []byte {
	section := synth.Rand(s.key + uint64(r.Below(4)))
	dst = append(append(dst, '/'), pick(&section, latin)...)
	dst = append(append(dst, '/'), pick(&section, latin)...)
	dst = strconv.AppendInt(append(dst, '/'), int64(r.Below(1e9)), 10)
	for n := r.Below(4); n > 0 && len(dst) < end-6; n-- {
		dst = append(append(dst, '-'), pick(&r, latin)...)
	}
	for separator := byte('?'); len(dst) < end-6; separator = '&' {
		dst = append(append(append(dst, separator), pick(&section, parameters)...), '=')
		if r.Chance(0.4) {
			dst = append(dst, pick(&r, latin)...)
		} else {
			dst = strconv.AppendInt(dst, int64(r.Below(1<<r.Below(20))), 10)
		}
	}
	return dst
}

func (p profile) appendLink(dst []byte, s *site, it item) []byte {
	if it.kind == blank {
		return dst
	}
	r, end := p.start(dst, it)
	return appendPath(append(append(dst, "http://"...), s.host...), s, r, end)
}

func appendURL(dst []byte, h *hit) []byte {
	dst = urlProfile.appendLink(dst, h.site, h.url)
	switch h.url.serial % (2 * googleURLEvery) {
	case 1:
		dst = append(dst, "&from=google"...)
	case 1 + googleURLEvery:
		dst = append(dst, "&back=www.google.ru"...)
	}
	return dst
}

func appendOriginalURL(dst []byte, h *hit) []byte {
	return originalProfile.appendLink(dst, h.site, h.original)
}

func appendReferer(dst []byte, h *hit) []byte {
	if h.referer.kind == blank {
		return dst
	}
	r, end := refererProfile.start(dst, h.referer)
	switch {
	case h.referer.kind == oneOff && r.Chance(1/rareHostEvery):
		// Some are mangled, so that no host can be cut out of them.
		dst = appendHost(append(dst, pick(&r, []string{"http://", "http://", "http:%2F%2F"})...), r.Uint64())
	case r.Chance(0.35):
		portal := synth.Skewed(r.Float(), 200, 0.5)
		dst = appendHost(append(dst, pick(&r, []string{"http://", "https://"})...), uint64(portal))
	default:
		dst = append(append(dst, "http://"...), h.site.host...)
	}
	return appendPath(dst, h.site, r, end)
}

// appendWords appends mostly Cyrillic words up to about end. The first is
// rare, which keeps short texts distinct.
func appendWords(dst []byte, r synth.Rand, end int) []byte {
	dst = append(append(dst, pick(&r, cyrillic)...), pick(&r, cyrillic)...)
	for more := true; more; more = len(dst) < end-6 {
		dst = append(dst, ' ')
		switch n := r.Below(20); {
		case n == 0:
			dst = strconv.AppendInt(dst, int64(r.Below(2014)), 10)
		case n < 3:
			dst = append(dst, pick(&r, latin)...)
		default:
			dst = append(dst, pick(&r, cyrillic)...)
		}
	}
	return dst
}

func appendTitle(dst []byte, h *hit) []byte {
	if h.title.kind == blank {
		return dst
	}
	brand := h.site.host
	if h.title.serial%googleTitleEvery == 1 {
		brand = "Google"
	}
	r, end := titleProfile.start(dst, h.title)
	dst = appendWords(dst, r, end-len(" - ")-len(brand))
	return append(append(dst, " - "...), brand...)
}

func appendPhrase(dst []byte, h *hit) []byte {
	if h.phrase.kind == blank {
		return dst
	}
	r, end := phraseProfile.start(dst, h.phrase)
	return appendWords(dst, r, end)
}
