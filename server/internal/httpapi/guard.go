package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/server/internal/access"
)

// protections keep a browser from framing an answer, lending it to another
// site, storing it, or taking stored text for a page.
var protections = map[string]string{
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// signedIn serves only users, and never on behalf of another site.
//
// GET runs statements, so nothing may sign a browser in unasked: there are no
// cookies, and no Basic challenge, after which it would remember the password and
// add it to requests from any page. [checkSite] is for where a proxy does that.
func signedIn(serve func(*call)) func(*call) {
	return func(c *call) {
		c.counts.requests.Add(1)
		err := checkSite(c.r)
		if err == nil {
			err = c.signIn()
		}
		if err != nil {
			c.refuse(err)
			return
		}
		serve(c)
	}
}

// signIn takes a request without credentials for no guess: many clients send them
// only once they have been refused.
func (c *call) signIn() (err error) {
	if c.r.Header.Get("Authorization") != "" {
		c.user, err = c.Throttle.Admit(c.r.Context(), c.r.RemoteAddr, func() *access.User { return authenticate(c.Users, c.r) })
	}
	if c.user != nil || err != nil {
		return err
	}
	c.counts.strangers.Add(1)
	c.w.Header().Set("WWW-Authenticate", `Bearer realm="tsdb"`)
	return errorf(http.StatusUnauthorized, "the user name or password is missing or wrong")
}

// refuse answers in a form that clients of SQL and of line protocol both read.
func (c *call) refuse(err error) {
	status := statusOf(err)
	c.w.Header().Set("Connection", "close")
	c.answerJSON(status, map[string]string{"code": codeOf(status), "message": err.Error(), "error": err.Error()})
}

// authenticate takes Basic credentials, or a token that is a password, with or
// without "name:" before it as InfluxDB 1.8 has it.
func authenticate(users access.Users, r *http.Request) *access.User {
	if name, password, ok := r.BasicAuth(); ok {
		return users.Check(name, password)
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") && !strings.EqualFold(scheme, "Token") {
		return nil
	}
	if user := users.ByPassword(token); user != nil {
		return user
	}
	name, password, _ := strings.Cut(token, ":")
	return users.Check(name, password)
}

// checkSite refuses what a browser sends for any page but our own. That includes
// a link from a mail or a chat, whose site is "none".
func checkSite(r *http.Request) error {
	var foreign bool
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		foreign = site != "same-origin"
	} else { // which browsers send only over TLS and to loopback
		foreign = slices.ContainsFunc([]string{r.Header.Get("Origin"), r.Referer()}, func(from string) bool {
			page, err := url.Parse(from)
			return from != "" && (err != nil || !strings.EqualFold(page.Host, r.Host))
		})
	}
	if foreign {
		return errorf(http.StatusForbidden, "a browser may send requests only from this server's own console")
	}
	return nil
}

// checkHost refuses a request that reached loopback under a foreign name. By
// pointing its name there, a site would become our own origin, and could try
// passwords. With TLS, the certificate stops that.
func (h *handler) checkHost(r *http.Request) error {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if r.TLS != nil || local == nil || !local.IP.IsLoopback() {
		return nil
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	is := func(host string) bool { return strings.EqualFold(host, name) }
	if _, err := netip.ParseAddr(name); err == nil || name == "" || is("localhost") || slices.ContainsFunc(h.Hosts, is) {
		return nil
	}
	return errorf(http.StatusMisdirectedRequest, "this server does not answer to the name %q: allow it with --host, or Config.Hosts", name)
}
