// Package hits is the web analytics workload of ClickBench: a generator of
// rows with the real table's profile, and the SQL that loads and queries them.
//
// ClickBench's own SQL is read from a checkout, as its licence keeps it out of
// this project; without one, the package has a schema and queries of its own.
// Nothing here holds shared state. It is not public API.
package hits

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tsdb/tsdb/bench/synth"
)

// The real table's profile, in shares of its rows.
const (
	userShare    = 0.176
	topUserShare = 0.0003
	topIPShare   = 0.0005
	// addressShare is the space that users draw addresses from. Collisions
	// leave 9.8% of the rows distinct.
	addressShare = 0.134
	// minuteShare aims at 56% groups of (user, minute, phrase). It is higher
	// because they are counted per visit, and a user's visits share some.
	minuteShare = 0.585
	// samePhrase is how often a popular search is still shown on the next hit,
	// and lateSearch how likely a search is in mid-visit, relative to the
	// start. Together they set the groups of (user, phrase), 24%.
	samePhrase, lateSearch = 0.8, 0.1

	siteCount, topSiteShare     = 6506, 0.085
	regionCount, topRegionShare = 9040, 0.18
	topURLShare                 = 0.033
)

// Values that queries look for, and so the generator plants.
const (
	soughtUser        = 435090932899640449
	soughtSite        = 62
	soughtSiteShare   = 0.0074
	soughtDay         = 15
	soughtURLHash     = 2868770270353813622
	soughtRefererHash = 3594120000172545465
)

const (
	daySeconds = 24 * 60 * 60
	// zoneSeconds is how far EventDate's day runs ahead of EventTime's.
	zoneSeconds = 4 * 60 * 60
	// runCount is the number of sorted runs in the file.
	runCount = 8
)

var (
	julyDays   = []int{2, 3, 5, 6, 7, 8, 9, 10, 14, 15, 20, 21, 22, 28, 29, 30, 31}
	dayWeights = synth.NewWeights(8, 7, 7, 6, 4, 1, 8, 5, 3, 13, 5, 7, 2, 6, 8, 7, 3)
	// hourWeights is traffic by local hour.
	hourWeights = synth.NewWeights(7, 5, 3, 2, 2, 2, 3, 4, 6, 8, 10, 11, 11, 11, 11, 11, 11, 11, 10, 10, 11, 12, 12, 10)
)

// Generate writes rows of hits to a Parquet file in the official file's
// physical form, unless path exists already.
func Generate(path string, rows int, seed uint64) error {
	var out []synth.Column[hit]
	for _, c := range columns() {
		out = append(out, c.Column)
	}
	return synth.Write(path, out, newGenerator(rows, seed).hits())
}

// hit is the skeleton of a row: who saw what and when. The columns flesh it
// out by hashing its keys.
type hit struct {
	key, visit, user, address uint64

	site *site
	time int64 // seconds
	date int64 // days

	userID, regionID                      int64
	url, referer, title, original, phrase item
}

// site is one CounterID.
type site struct {
	id   int64
	key  uint64
	host string

	urls, referers, titles, originals shelf
}

// block is the rows of one site on one day. A run is a sequence of blocks.
type block struct {
	site           *site
	run, day, rows int
}

// visit is the rows of one user in one block.
type visit struct {
	user   uint64
	userID int64
	rows   int
}

type generator struct {
	rand    synth.Rand
	seed    uint64
	rows    int
	regions synth.Weights

	users             int
	planted           []visit // visits that have yet to find a block
	newUser, newGroup quota
	phraseShelf       shelf

	urls, referers, titles, originals, phrases supply
}

func newGenerator(rows int, seed uint64) *generator {
	g := &generator{
		rand:      synth.Rand(synth.Mix(seed, 0)),
		seed:      synth.Mix(seed, 1),
		rows:      rows,
		regions:   synth.Zipf(regionCount, 1.2, topRegionShare),
		urls:      supply{profile: urlProfile},
		referers:  supply{profile: refererProfile},
		titles:    supply{profile: titleProfile},
		originals: supply{profile: originalProfile},
		phrases:   supply{profile: phraseProfile},
	}
	g.phraseShelf = shelf{key: g.rand.Uint64(), top: 0.00047 / phraseProfile.filled, flatness: 16}
	g.planted = []visit{
		{user: g.rand.Uint64(), userID: userID(g.rand.Uint64()), rows: max(1, g.share(topUserShare))},
		{user: g.rand.Uint64(), userID: soughtUser, rows: 4},
	}
	return g
}

func (g *generator) share(of float64) int { return int(math.Round(of * float64(g.rows))) }

func (g *generator) hits() iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for _, b := range g.blocks() {
			for _, v := range g.visits(b.rows) {
				if !g.browse(b, v, yield) {
					return
				}
			}
		}
	}
}

// blocks plans the file: which site and day each stretch of rows belongs to.
func (g *generator) blocks() []block {
	sought := g.newSite(soughtSite, 0.14)
	blocks := []block{{site: sought, day: soughtDay, rows: g.share(soughtSiteShare)}}
	rest := g.rows - blocks[0].rows
	for rank, rows := range synth.Zipf(siteCount-1, 1.6, topSiteShare/(1-soughtSiteShare)).Split(rest, 0) {
		home := 0.05 + 0.15*g.rand.Float()
		if rank == 0 {
			home = topURLShare / topSiteShare
		}
		// Multiplying modulo a prime scatters the ranks without a collision.
		s := g.newSite(soughtSite+int64(rank+1)*104_729%262_139, home)
		for i, dayRows := range dayWeights.Split(rows, g.rand.Float()) {
			run := synth.Mix(s.key, uint64(julyDays[i]/16)) % runCount
			blocks = append(blocks, block{site: s, run: int(run), day: julyDays[i], rows: dayRows})
		}
	}
	slices.SortFunc(blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.site.id, b.site.id), cmp.Compare(a.day, b.day))
	})
	return blocks
}

// newSite returns a site whose home page takes the given share of its hits.
func (g *generator) newSite(id int64, home float64) *site {
	newShelf := func(top float64) shelf { return shelf{key: g.rand.Uint64(), top: top, flatness: 2} }
	key := g.rand.Uint64()
	return &site{
		id: id, key: key, host: string(appendHost(nil, key)),
		urls: newShelf(home), titles: newShelf(home), referers: newShelf(0.08), originals: newShelf(0.02),
	}
}

// visits divides a block's rows among users, in the order of their IDs.
func (g *generator) visits(rows int) []visit {
	var visits []visit
	for rows > 0 {
		v := g.nextVisit(rows)
		visits = append(visits, v)
		rows -= v.rows
	}
	slices.SortFunc(visits, func(a, b visit) int { return cmp.Compare(a.userID, b.userID) })
	merged := visits[:0]
	for _, v := range visits {
		if last := len(merged) - 1; last >= 0 && merged[last].userID == v.userID {
			merged[last].rows += v.rows
		} else {
			merged = append(merged, v)
		}
	}
	return merged
}

func (g *generator) nextVisit(room int) visit {
	if len(g.planted) > 0 && g.planted[0].rows <= room {
		v := g.planted[0]
		g.planted = g.planted[1:]
		return v
	}
	pareto := 1 + int(3.2*(math.Pow(1-g.rand.Float(), -1/1.8)-1))
	rows := min(pareto, room, max(12, g.share(topUserShare*0.7)))
	g.newUser.earn(userShare * float64(rows))
	number := g.users
	if g.newUser.spend(g.rand.Float()) || g.users == 0 {
		g.users++
	} else {
		// Recent users were mostly on this site, which is where they return.
		number -= 1 + synth.Skewed(g.rand.Float(), g.users, 1000)
	}
	user := synth.Mix(g.seed, uint64(number))
	return visit{user: user, userID: userID(user), rows: rows}
}

// userID keeps most IDs below 2^62, as the real ones are.
func userID(user uint64) int64 {
	if user%8 == 0 {
		return int64(user)
	}
	return int64(user >> 2)
}

// browse yields a visit's hits in time order.
func (g *generator) browse(b block, v visit, yield func(hit) bool) bool {
	h := g.arrive(b, v)
	midnight := h.date*daySeconds - zoneSeconds
	second := hourWeights.Rank(g.rand.Float())*3600 + g.rand.Below(3600)
	second = max(0, min(second, daySeconds-60*v.rows))
	var minutes uint64 // those of the hour in which the current phrase was seen
	for left := v.rows; left > 0; left-- {
		previous := h.phrase
		g.turnPage(&h)
		h.phrase = g.search(previous, left == v.rows)
		if h.phrase != previous {
			minutes = 0
		}
		g.newGroup.earn(minuteShare)
		if minutes != 0 {
			second += min(g.pause(second), (daySeconds-1-second)/left)
		}
		if minute := uint64(1) << (second / 60 % 60); minutes&minute == 0 {
			minutes |= minute
			g.newGroup.charge()
		}
		h.time = midnight + int64(second)
		if !yield(h) {
			return false
		}
	}
	return true
}

// pause returns the seconds until a user's next hit.
func (g *generator) pause(second int) int {
	toNextMinute := 60 - second%60
	if g.newGroup.due(g.rand.Float()) {
		return toNextMinute + synth.Skewed(g.rand.Float(), 900, 10)
	}
	return g.rand.Below((toNextMinute + 1) / 2)
}

// arrive fills in what stays the same throughout a visit.
func (g *generator) arrive(b block, v visit) hit {
	h := hit{visit: g.rand.Uint64(), user: v.user, userID: v.userID, site: b.site}
	h.date = time.Date(2013, time.July, b.day, 0, 0, 0, 0, time.UTC).Unix() / daySeconds
	address := 1 + v.user%uint64(1+g.share(addressShare))
	if g.rand.Chance(topIPShare) {
		address = 0 // a proxy that many users share
	}
	h.address = synth.Mix(^g.seed, address)
	h.regionID = 1 + (int64(g.regions.Rank(synth.Unit(h.address)))*7919+228)%131_071
	return h
}

// turnPage draws the texts of a visit's next hit.
func (g *generator) turnPage(h *hit) {
	h.key = g.rand.Uint64()
	// One draw for both, so that popular pages have popular titles.
	page := synth.Rand(g.rand.Uint64())
	h.url = g.urls.next(&h.site.urls, page)
	h.title = g.titles.next(&h.site.titles, page)
	h.referer = g.referers.next(&h.site.referers, synth.Rand(g.rand.Uint64()))
	h.original = g.originals.next(&h.site.originals, synth.Rand(g.rand.Uint64()))
}

// search draws a hit's search phrase, given the one before it in the visit.
func (g *generator) search(previous item, landing bool) item {
	switch {
	case previous.kind != blank && previous.kind != oneOff && g.rand.Chance(samePhrase):
		return g.phrases.impose(previous)
	case landing || g.rand.Chance(lateSearch):
		return g.phrases.next(&g.phraseShelf, synth.Rand(g.rand.Uint64()))
	}
	return g.phrases.impose(item{})
}
