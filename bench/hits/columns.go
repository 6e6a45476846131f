package hits

import (
	"sync"

	"github.com/parquet-go/parquet-go"

	"github.com/tsdb/tsdb/bench/synth"
)

// columns lists the table's 105 columns in order. Beyond the published
// profile, their distributions follow the statistics of a sample of real rows.
var columns = sync.OnceValue(func() []column {
	var (
		screen      = together(perUser, 1)
		flash       = together(perUser, 2)
		dotNet      = together(perUser, 3)
		silverlight = together(perUser, 4)
		person      = together(perUser, 5)
		phone       = together(perUser, 6)
		openstat    = together(perVisit, 7)
		campaign    = together(perVisit, 8)
		window      = together(perUser, 9)
	)
	tag := func(name string, s scope, share float64, values int) column {
		return label(name, func(h *hit, salt uint64) int64 {
			if 100*synth.Unit(s(h, salt)) >= share {
				return 0
			}
			return 1 + int64(synth.Skewed(synth.Unit(perVisit(h, salt)), values, 1))
		})
	}
	return []column{
		long("WatchID", func(h *hit, _ uint64) int64 { return int64(1<<62 | h.key>>2) }),
		short("JavaEnable", flag(perUser, 62)),
		text("Title", appendTitle),
		short("GoodEvent", constant(1)),
		seconds("EventTime", func(h *hit, _ uint64) int64 { return h.time }),
		number("EventDate", "DATE", parquet.Uint(16), func(h *hit, _ uint64) int64 { return h.date }),
		integer("CounterID", func(h *hit, _ uint64) int64 { return h.site.id }),
		integer("ClientIP", uniform(perAddress, 32)),
		integer("RegionID", func(h *hit, _ uint64) int64 { return h.regionID }),
		long("UserID", func(h *hit, _ uint64) int64 { return h.userID }),
		short("CounterClass", flag(perSite, 10)),
		short("OS", mixture(perUser, percent{44: 51, 2: 22, 126: 7, 159: 4}, 90, 160)),
		short("UserAgent", mixture(perUser, percent{5: 35, 3: 30, 2: 16, 7: 9}, 75, 120)),
		text("URL", appendURL),
		text("Referer", appendReferer),
		short("IsRefresh", flag(perHit, 6)),
		short("RefererCategoryID", when(referred, mixture(perOrigin, nil, 2000, 16_384))),
		integer("RefererRegionID", when(referred, mixture(perOrigin, percent{0: 45}, 300, 16_384))),
		short("URLCategoryID", mixture(perSection, percent{0: 2}, 2000, 16_384)),
		integer("URLRegionID", mixture(perSection, percent{0: 50}, 300, 16_384)),
		short("ResolutionWidth", mixture(screen, percent{0: 2, 1087: 7, 1368: 21, 1638: 27, 1750: 7, 1917: 10, 1996: 12}, 2000, 3400)),
		short("ResolutionHeight", mixture(screen, percent{0: 2, 554: 25, 769: 5, 777: 12, 938: 14, 1658: 17, 1781: 10}, 2000, 2050)),
		short("ResolutionDepth", mixture(screen, percent{0: 2, 23: 37, 37: 60}, 6, 36)),
		short("FlashMajor", mixture(flash, percent{0: 9, 14: 6, 15: 84}, 8, 13)),
		short("FlashMinor", mixture(flash, percent{0: 9, 3: 6, 7: 47, 13: 29}, 10, 12)),
		label("FlashMinor2", mixture(flash, percent{0: 9, 1: 46, 2: 32, 3: 5}, 200, 400), "710", "820", "710.115"),
		short("NetMajor", mixture(dotNet, percent{0: 94, 2: 5}, 4, 4)),
		short("NetMinor", mixture(dotNet, percent{0: 94, 7: 5}, 4, 6)),
		short("UserAgentMajor", mixture(perUser, percent{31: 29, 17: 27, 10: 14, 12: 8}, 40, 40)),
		code("UserAgentMinor", mixture(perUser, percent{1: 78}, 150, 676)),
		short("CookieEnable", flag(perUser, 99.9)),
		short("JavascriptEnable", flag(perUser, 99.9)),
		short("IsMobile", flag(phone, 9)),
		short("MobilePhone", sometimes(phone, 6.2, mixture(phone, percent{1: 74, 6: 15}, 60, 200))),
		label("MobilePhoneModel", sometimes(phone, 5.6, mixture(phone, percent{1: 78, 2: 6}, 165, 7918)), "iPad", "iPhone"),
		tag("Params", perHit, 0.01, 10),
		integer("IPNetworkID", func(h *hit, salt uint64) int64 {
			return int64(synth.Mix(uint64(h.regionID), perAddress(h, salt)%64) >> 42)
		}),
		short("TraficSourceID", trafficSource(mixture(perHit, percent{-1: 84, 1: 8, 5: 4, 6: 1}, 10, 11))),
		short("SearchEngineID", when(searched, mixture(perVisit, percent{2: 62, 3: 28}, 90, 130))),
		text("SearchPhrase", appendPhrase),
		short("AdvEngineID", sometimes(perVisit, 0.63, mixture(perVisit, percent{2: 64, 27: 18, 13: 7}, 18, 62))),
		short("IsArtifical", flag(perHit, 0.1)),
		short("WindowClientWidth", mixture(window, percent{0: 2, 724: 7, 938: 4, 1261: 4, 1509: 17, 1750: 13}, 2200, 2250)),
		short("WindowClientHeight", mixture(perUser, percent{780: 7, 683: 4}, 1200, 1300)),
		short("ClientTimeZone", mixture(perAddress, percent{135: 72, 243: 14, 322: 6, -322: 0.2}, 40, 980)),
		seconds("ClientEventTime", clientTime),
		short("SilverlightVersion1", mixture(silverlight, percent{0: 59, 4: 30, 7: 10}, 5, 6)),
		short("SilverlightVersion2", mixture(silverlight, percent{0: 76}, 1, 1)),
		integer("SilverlightVersion3", mixture(silverlight, percent{0: 59}, 50, 65_536)),
		short("SilverlightVersion4", flag(perUser, 0.01)),
		label("PageCharset", mixture(perSite, percent{1: 50, 2: 48}, 10, 20), "unicode", "cyrillic-1251;legacy"),
		integer("CodeVersion", mixture(perSite, percent{1601: 90}, 100, 1600)),
		short("IsLink", flag(perHit, 6)),
		short("IsDownload", flag(perHit, 0.05)),
		short("IsNotBounce", flag(perHit, 0.5)),
		long("FUniqID", sometimes(perUser, 78, uniform(perUser, 63))),
		text("OriginalURL", appendOriginalURL),
		integer("HID", uniform(perHit, 30)),
		short("IsOldCounter", flag(perSite, 0.1)),
		short("IsEvent", flag(perHit, 0.01)),
		short("IsParameter", constant(0)),
		short("DontCountHits", flag(perHit, 5)),
		short("WithHash", flag(perHit, 0.1)),
		label("HitColor", mixture(perVisit, percent{1: 99}, 3, 3), "a", "b", "c"),
		seconds("LocalEventTime", localTime),
		short("Age", mixture(person, percent{0: 43, 28: 6, 31: 31, 50: 14, 55: 5}, 2, 22)),
		short("Sex", mixture(person, percent{0: 41, 1: 48, 2: 11}, 1, 1)),
		short("Income", mixture(person, percent{0: 44, 2: 30, 3: 25}, 1, 1)),
		short("Interests", mixture(person, percent{0: 57}, 5000, 16_384)),
		short("Robotness", mixture(perUser, percent{0: 71}, 250, 250)),
		integer("RemoteIP", uniform(perAddress, 32)),
		integer("WindowName", mixture(perVisit, percent{-1: 99.9}, 30, 65_536)),
		integer("OpenerName", mixture(perVisit, percent{-1: 99.99}, 3, 65_536)),
		short("HistoryLength", mixture(perVisit, percent{-1: 99.9}, 30, 50)),
		code("BrowserLanguage", mixture(perUser, percent{1: 95, 2: 4}, 100, 676)),
		code("BrowserCountry", mixture(perUser, percent{3: 55, 4: 41, 5: 3}, 100, 676)),
		label("SocialNetwork", constant(0)),
		label("SocialAction", constant(0)),
		short("HTTPError", constant(0)),
		integer("SendTiming", timing(99.9, 300)),
		integer("DNSTiming", timing(96, 5)),
		integer("ConnectTiming", timing(89, 50)),
		integer("ResponseStartTiming", timing(28, 150)),
		integer("ResponseEndTiming", timing(34, 25)),
		integer("FetchTiming", timing(74, 12)),
		short("SocialSourceNetworkID", sometimes(perVisit, 0.05, ranked(perVisit, 8))),
		tag("SocialSourcePage", perVisit, 0.03, 5000),
		long("ParamPrice", constant(0)),
		label("ParamOrderID", constant(0)),
		label("ParamCurrency", constant(1), "RUB"),
		short("ParamCurrencyID", constant(0)),
		tag("OpenstatServiceName", openstat, 0.2, 30),
		tag("OpenstatCampaignID", openstat, 0.2, 2000),
		tag("OpenstatAdID", openstat, 0.15, 10_000),
		tag("OpenstatSourceID", openstat, 0.05, 500),
		tag("UTMSource", campaign, 0.15, 300),
		tag("UTMMedium", campaign, 0.12, 50),
		tag("UTMCampaign", campaign, 0.12, 2000),
		tag("UTMContent", campaign, 0.1, 5000),
		tag("UTMTerm", campaign, 0.03, 10_000),
		tag("FromTag", perVisit, 0.8, 200),
		short("HasGCLID", flag(perVisit, 0.05)),
		long("RefererHash", func(h *hit, _ uint64) int64 { return h.hash(h.referer, soughtRefererHash) }),
		long("URLHash", func(h *hit, _ uint64) int64 { return h.hash(h.url, soughtURLHash) }),
		integer("CLID", sometimes(perVisit, 0.05, ranked(perVisit, 100))),
	}
})

func referred(h *hit) bool { return h.referer.kind != blank }
func searched(h *hit) bool { return h.phrase.kind != blank }

// hash stands in for the hash of an item's text.
func (h *hit) hash(it item, sought int64) int64 {
	if it.kind == favourite && h.site.id == soughtSite {
		return sought
	}
	return int64(synth.Mix(it.key, 0))
}

func trafficSource(other source) source {
	const direct, search = 0, 3
	return func(h *hit, salt uint64) int64 {
		switch {
		case searched(h):
			return search
		case !referred(h):
			return direct
		}
		return other(h, salt)
	}
}

// localTime is anywhere in the hit's day: the real column is scrambled so.
func localTime(h *hit, salt uint64) int64 {
	return h.date*daySeconds - zoneSeconds + int64(perHit(h, salt)%daySeconds)
}

// clientTime is like localTime, but a few users' clocks are years behind.
func clientTime(h *hit, salt uint64) int64 {
	if wrong := perUser(h, salt); wrong%2000 == 0 {
		return localTime(h, salt) - int64(wrong>>32%1.3e9)
	}
	return localTime(h, salt)
}
