package catalog_test

import (
	"testing"

	"headwater/internal/catalog"
	"headwater/internal/lineage"
)

func TestAssigningAConnectionNeedsNoNewImport(t *testing.T) {
	c := open(t)
	state(t, c, "db", table("db://S/ORDERS"), column("db://S/ORDERS/ID"))
	state(t, c, "bi", table("bi://r"), column("bi://r/n"), flow("#c#://orders/id", "bi://r/n"), flow("#c#://orders/gone", "bi://r/n"))
	before := edges(c, lineage.ColumnFlow)
	reader := must(c.Read(ctx))
	equal(t, "suggestion", must(reader.Suggestions(ctx, asset(c, "#c#://orders/id")))[0].ID, "db://S/ORDERS/ID")
	equal(t, "user", must(reader.UsedBy(ctx, asset(c, "#c#://orders")))[0].ID, "bi://r")

	stitch := lineage.Stitch{Alias: "#c#", Target: "db://S", IgnoreCase: true}
	must(c.AddStitch(ctx, stitch))
	equal(t, "flows", edges(c, lineage.ColumnFlow), []string{"db://S/ORDERS/ID > bi://r/n", "db://S/ORDERS/gone > bi://r/n"})
	equal(t, "the old id", asset(c, "#c#://orders/id").ID, "db://S/ORDERS/ID")
	equal(t, "an old id that nothing states", asset(c, "#c#://orders").ID, "db://S/ORDERS")
	equal(t, "report", must(must(c.Read(ctx)).Stitches(ctx)), []catalog.StitchInfo{{Stitch: stitch, Matched: 1, Unmatched: 1}})

	state(t, c, "more", column("db://S/ORDERS/GONE"))
	equal(t, "once the column exists", edges(c, lineage.ColumnFlow), []string{"db://S/ORDERS/GONE > bi://r/n", "db://S/ORDERS/ID > bi://r/n"})
	must(c.RemoveStitch(ctx, "#c#"))
	equal(t, "without the stitch", edges(c, lineage.ColumnFlow), before)
}

func TestChainsAreFollowedAndTheLongestAliasWins(t *testing.T) {
	c := open(t)
	state(t, c, "s", flow("a://x", "w://1"), flow("a://y", "w://2"),
		lineage.Stitch{Alias: "a", Target: "b"}, lineage.Stitch{Alias: "b", Target: "db"}, lineage.Stitch{Alias: "a://y", Target: "db://renamed"})
	equal(t, "flows", edges(c, lineage.TableFlow), []string{"db://renamed > w://2 bare", "db://x > w://1 bare"})
}

func TestAMatchThatCaseLeavesAmbiguousStaysUnresolved(t *testing.T) {
	c := open(t)
	state(t, c, "s", table("db://Orders"), table("db://ORDERS"), flow("#c#://orders", "w://1"), flow("#c#://Orders", "w://2"),
		lineage.Stitch{Alias: "#c#", Target: "db", IgnoreCase: true})
	equal(t, "flows", edges(c, lineage.TableFlow), []string{"db://Orders > w://2 bare", "db://orders > w://1 bare"})
	equal(t, "unresolved", asset(c, "#c#://orders").Virtual, true)
}

func TestAResourceStitchedToItselfIgnoresCase(t *testing.T) {
	c := open(t)
	state(t, c, "s", table("w://db/Orders"), flow("a://in", "w://DB/ORDERS"), flow("w://db/Orders", "b://out"))
	must(c.AddStitch(ctx, lineage.Stitch{Alias: "w", Target: "w", IgnoreCase: true}))
	equal(t, "flows", edges(c, lineage.TableFlow), []string{"a://in > w://db/Orders bare", "w://db/Orders > b://out bare"})
}
