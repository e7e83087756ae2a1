package neo4j_test

import (
	"testing"

	"headwater/internal/lineage"
	"headwater/internal/store/neo4j"
	"headwater/internal/store/neo4jtest"
	"headwater/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opened {
		config := neo4jtest.Config(t)
		var store *neo4j.Store
		reopen := func() lineage.Store {
			store = open(t, config)
			// Otherwise the suite's small writes would wait in memory, and leave nothing to undo.
			store.SetBatchRows(batchRowsFor(t.Name()))
			return store
		}
		return storetest.Opened{Store: reopen(), Crash: func() lineage.Store {
			check(t, store.Close())
			return reopen()
		}}
	})
}

func batchRowsFor(test string) int {
	switch test {
	case "TestConformance/LargeWrite", "TestConformance/Diamonds", "TestConformance/Budget":
		return 2500
	default:
		return 7
	}
}
