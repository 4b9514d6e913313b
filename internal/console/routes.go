package console

import (
	"embed"
	"encoding/json"
	"io/fs"
	"mime"
	"net/http"
	"slices"
	"time"

	"myhub/internal/meter"
)

// policy lets the page load its own files alone, and makes the browser refuse any text as markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed page
var embedded embed.FS

func (c *Console) newRoutes() http.Handler {
	// A machine's own list of types may be wrong, and a browser then refuses the file.
	_ = mime.AddExtensionType(".js", "text/javascript")
	_ = mime.AddExtensionType(".css", "text/css")
	page, _ := fs.Sub(embedded, "page")

	guarded := http.NewServeMux()
	guarded.Handle("GET /", http.FileServerFS(page))
	guarded.Handle("GET /metrics", c.metrics())
	guarded.HandleFunc("GET /api/state", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, c.State()) })
	guarded.HandleFunc("GET /api/statements", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, c.hub.Meter.Costliest(shownShapes, r.FormValue("tenant")))
	})
	guarded.HandleFunc("GET /api/history", c.serveHistory)
	guarded.HandleFunc("GET /api/tables", c.serveTables)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		if r.URL.Path == "/healthz" { // by any method, since HAProxy asks with OPTIONS
			c.serveHealth(w)
		} else if c.guard.Load().admits(w, r) {
			guarded.ServeHTTP(w, r)
		}
	})
}

// serveHealth does not depend on the servers. With one down, every hub would leave its load
// balancer, and the tenants of the other servers would lose their service too.
func (c *Console) serveHealth(w http.ResponseWriter) {
	if c.hub.Draining() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

func (c *Console) serveHistory(w http.ResponseWriter, r *http.Request) {
	length, _ := time.ParseDuration(r.FormValue("span"))
	span := slices.Index(meter.Spans[:], length)
	if span < 0 {
		http.Error(w, "span must be 5m, 1h or 24h", http.StatusBadRequest)
		return
	}
	writeJSON(w, c.hub.Meter.History(span))
}

func (c *Console) serveTables(w http.ResponseWriter, r *http.Request) {
	tenant := c.hub.Snapshot().Engine.Catalog.Schema(r.FormValue("tenant"))
	if tenant == nil {
		http.Error(w, "no such tenant", http.StatusNotFound)
		return
	}
	writeJSON(w, describeTables(tenant, c.sizes.of(r.Context(), tenant), r.FormValue("table")))
}

func writeJSON[T State | Tables | []meter.Rate | []meter.Cost](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the reader has left
}
