package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/duckgate/duckgate/internal/engine"
	"github.com/duckgate/duckgate/internal/text/sqltext"
)

// BrokenView is a view that no query can use.
type BrokenView struct {
	Name  string `json:"name"`
	Error string `json:"error"`
	Hint  string `json:"hint,omitempty"`
}

// tryViews binds each view, which finds its tables and opens its files but computes no rows.
func (r *rehearsal) tryViews(ctx context.Context, report *Report) {
	session := r.Backend.NewSession(engine.Owner{})
	defer session.Close()
	listing, stop := context.WithTimeout(ctx, patience)
	defer stop()
	catalog, err := session.Catalog(listing, engine.CatalogRequest{})
	if err != nil {
		report.Notes = append(report.Notes, "The views could not be listed: "+err.Error())
		return
	}
	for _, view := range catalog.Relations {
		if !view.View || view.File != nil {
			continue
		}
		binding, stop := context.WithTimeout(ctx, cmp.Or(r.Config.QueryTimeout, patience))
		_, err := session.Describe(binding, "FROM "+sqltext.Name(view.Database, view.Schema, view.Name))
		if err != nil && binding.Err() != nil {
			err = engine.Errorf(engine.TimeoutError, "It could not be opened in time.")
		}
		stop()
		if err != nil {
			failure := engine.AsError(err)
			name := strings.Join([]string{view.Database, view.Schema, view.Name}, ".")
			report.BrokenViews = append(report.BrokenViews, BrokenView{name, failure.FirstLine(), failure.Hint})
		}
	}
	slices.SortFunc(report.BrokenViews, func(a, b BrokenView) int { return cmp.Compare(a.Name, b.Name) })
}
