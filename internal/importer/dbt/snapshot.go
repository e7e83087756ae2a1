package dbt

import (
	"cmp"
	"fmt"
	"strings"
)

// snapshotConfig says how a snapshot tells that a row has changed. Each value is SQL, or a list of it.
type snapshotConfig struct {
	Strategy  any `json:"strategy"`
	UniqueKey any `json:"unique_key"`
	UpdatedAt any `json:"updated_at"`
	CheckCols any `json:"check_cols"`
	// MetaNames renames the columns that dbt adds.
	MetaNames map[string]any `json:"snapshot_meta_column_names"`
}

// withHistory adds to a snapshot's query the columns that dbt adds, each from what decides it.
// The query keeps its line numbers.
func (c snapshotConfig) withHistory(query string) string {
	key, changed := cmp.Or(listed(c.UniqueKey), "null"), cmp.Or(listed(c.UpdatedAt), "now()")
	if listed(c.Strategy) != "timestamp" {
		checked := listed(c.CheckCols)
		if checked == "" || checked == "all" {
			checked = "snapshot.*"
		}
		changed = fmt.Sprintf("case when row(%s) is not null then %s end", checked, changed)
	}
	name := func(usual string) string { return cmp.Or(listed(c.MetaNames[usual]), usual) }
	added := fmt.Sprintf("md5(concat(%[1]s, %[2]s)) as %[3]s, %[2]s as %[4]s, %[2]s as %[5]s, case when row(%[1]s) is not null then %[2]s end as %[6]s",
		key, changed, name("dbt_scd_id"), name("dbt_updated_at"), name("dbt_valid_from"), name("dbt_valid_to"))
	return fmt.Sprintf("select *, %s from (%s\n) snapshot", added, strings.TrimRight(query, "; \t\r\n"))
}

// listed gives a text, or a list of texts with commas between them, on one line.
func listed(value any) string {
	if list, ok := value.([]any); ok {
		parts := make([]string, len(list))
		for i, item := range list {
			parts[i] = listed(item)
		}
		return strings.Join(parts, ", ")
	}
	text, _ := value.(string)
	return strings.Join(strings.Fields(text), " ")
}
