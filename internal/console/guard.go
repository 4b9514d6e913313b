package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"myhub/conf"
	"myhub/internal/session"
)

// An address may get the password wrong this many times, and after that once a second.
const freeGuesses = 20

// maxGuessers bounds the addresses whose guesses are remembered.
const maxGuessers = 4096

var errWebPassword = errors.New("wrong webUser or webPassword")

func isGuessable(password string) bool { return password == "" || password == "admin" }

// A guard decides who may read, under one configuration.
type guard struct {
	hub            *session.Hub
	user, password string

	mu      sync.Mutex
	guesses map[netip.Addr]*rate.Limiter
}

func newGuard(cfg *conf.Config, hub *session.Hub) *guard {
	return &guard{hub: hub, user: cfg.WebUser, password: cfg.WebPassword, guesses: map[netip.Addr]*rate.Limiter{}}
}

// admits answers a request that it refuses.
func (g *guard) admits(w http.ResponseWriter, r *http.Request) bool {
	// Another site can point its own name at 127.0.0.1, and its page is then of the same origin as this one.
	if isGuessable(g.password) && !namesLoopback(r.Host) {
		http.Error(w, "Without a webPassword of your own, use localhost or a loopback address.", http.StatusForbidden)
		return false
	}
	if g.password == "" {
		return true
	}
	if user, password, given := r.BasicAuth(); given {
		peer, _ := netip.ParseAddrPort(r.RemoteAddr)
		right := same(password, g.password) && (g.user == "" || same(user, g.user))
		switch {
		case !g.mayGuess(peer.Addr(), right):
			w.Header().Set("Retry-After", "1")
			http.Error(w, "Too many wrong passwords. Try again in a moment.", http.StatusTooManyRequests)
			return false
		case right:
			return true
		}
		g.hub.RefusedLogin(user, peer.Addr().Unmap().String(), errWebPassword)
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="MyHub", charset="UTF-8"`)
	http.Error(w, "Give webUser and webPassword.", http.StatusUnauthorized)
	return false
}

// mayGuess holds back a right guess too, or the answer would still tell which one it was.
func (g *guard) mayGuess(peer netip.Addr, right bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	left := g.guesses[peer]
	if right {
		return left == nil || left.Tokens() >= 1
	}
	if left == nil {
		if len(g.guesses) >= maxGuessers {
			clear(g.guesses)
		}
		left = rate.NewLimiter(1, freeGuesses)
		g.guesses[peer] = left
	}
	return left.Allow()
}

// same takes a time that tells nothing of either text, not even its length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
