package generate

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// The resources are named as OpenLineage would name them, so that both formats give the same ids.
const (
	warehouse = "snowflake://acme"
	reporting = "tableau://acme"
	scheduler = "airflow"
)

var (
	areas    = strings.Fields("sales finance marketing logistics payments support catalog risk people growth")
	stages   = strings.Fields("raw clean conformed core marts serving")
	subjects = strings.Fields(`account booking campaign carrier claim contract coupon customer delivery device employee invoice
		lead ledger merchant order parcel payment product refund session store supplier ticket`)
	measures = strings.Fields("activity balance cohorts daily events facts forecast history lines margin monthly rates scores segments status totals")

	columnNames = func() []string {
		names := strings.Fields("id account_id region currency amount quantity status channel created_at updated_at")
		for i := 0; len(names) < wideColumns; i++ {
			names = append(names, subjects[i%len(subjects)]+"_"+measures[i/len(subjects)])
		}
		return names
	}()

	hub = place{warehouse, "shared", "reference", "calendar"}
)

// place is where a table lies.
type place struct{ resource, database, schema, name string }

func (p place) schemaID() string { return p.resource + "/" + p.database + "/" + p.schema }

func (p place) id() string { return p.schemaID() + "/" + p.name }

func (p place) dotted() string { return p.database + "." + p.schema + "." + p.name }

// place names a table from its coordinates alone, so that nothing need be remembered.
func (e estate) place(domain, layer, position int) place {
	number := (domain*layers+layer)*fullWidth + position
	draw := rand.NewPCG(e.seed, uint64(number)).Uint64() >> 16
	p := place{
		resource: warehouse,
		database: areas[domain%len(areas)] + "_" + strconv.Itoa(domain/len(areas)+1),
		schema:   stages[layer*len(stages)/layers] + "_" + strconv.Itoa(layer+1),
		name: subjects[draw%uint64(len(subjects))] + "_" + measures[draw>>16%uint64(len(measures))] + "_" +
			strconv.Itoa(100_000+number),
	}
	if layer == layers-1 {
		p.resource, p.schema = reporting, "published"
	}
	return p
}

func ledger(period int) place {
	return place{warehouse, "shared", "closing", fmt.Sprintf("carry_forward_%03d", period)}
}

func teamOf(domain int) string {
	area := areas[domain%len(areas)]
	return strings.ToUpper(area[:1]) + area[1:] + " analytics"
}

func jobID(name string) string { return "job://" + scheduler + "/" + name }
