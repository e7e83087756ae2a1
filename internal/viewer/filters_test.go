package viewer_test

import (
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"headwater/internal/server"
)

const salesLineage = factSales + "&lineage=all&impact=hide"

func TestControlFlowSwitch(t *testing.T) {
	const kinds = `[...new Set(all(".frame .hw-link").map((link) => link.dataset.kind))].sort()`
	b := openDemo(t, "/?seed=warehouse://core/fact_sales/amount_eur")
	b.wait(kinds, "VALUE")
	b.choose("Control flow", "Complete")
	b.wait(kinds, "COLUMN_CONTROL,ROW_CONTROL,VALUE")
	b.sees(".frame .hw-row", "status")
	b.sees(".notice", "no column lineage")
}

func TestANewFilterAndAConfiguration(t *testing.T) {
	s := demoSite(t, server.Config{})
	s.ask(`mutation { saveConfiguration(name: "No lake", resources: ["shop", "etl", "warehouse"]) { name } }`)
	b := s.open(salesLineage)
	b.cards("daily_rates.csv", "fact_sales", "fx_rates", "order_lines", "orders")
	b.press("Filter", "Temporary tables", "shop", "Apply")
	b.cards("daily_rates.csv", "fact_sales", "fx_rates", "tmp_order_lines")

	b.press("Filter: custom", "External Table: Hide, keep links", "Apply")
	b.cards("daily_rates.csv", "fact_sales", "tmp_order_lines")

	b.press("Filter: custom", "New filter")
	b.choose("Configuration", "No lake")
	b.press("Apply")
	b.cards("fact_sales", "fx_rates", "order_lines", "orders")
}

func TestSavedFiltersAndDefaults(t *testing.T) {
	s := demoSite(t, server.Config{})
	b := s.open(salesLineage)
	b.press("Filter", "lake", "Save")
	b.sees(".problem", "name")
	b.press("Name")
	b.keys("No files")
	b.press("Shared", "Save", "Apply")
	b.cards("fact_sales", "fx_rates", "order_lines", "orders")
	b.wait(`[param("savedFilter").length, param("filter").length]`, "1,0")

	b.press("Filter: No files", "shop", "Save", "Catalog default")
	b.wait(`texts("dialog .entry .badge")`, "catalog default,shared")
	b.press("Cancel")
	b.cards("fact_sales", "fx_rates")
	b.open(salesLineage)
	b.cards("fact_sales", "fx_rates")

	b.press("Filter: No files", "New filter", "PostgreSQL", "Name")
	b.keys("Mine")
	b.press("Save", "My default", "Cancel")
	b.cards("daily_rates.csv", "fact_sales", "fx_rates")

	questions := chromedp.Events(b.ctx, page.JavascriptDialogOpening)
	go func() {
		for range questions {
			_, _ = chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	}()
	b.press("Filter: Mine", "Delete", "No files", "Catalog default")
	b.wait(`texts("dialog .entry")`, "New filter,No filesshared")
	b.press("Cancel")
	b.cards("daily_rates.csv", "fact_sales", "fx_rates", "order_lines", "orders")
}
