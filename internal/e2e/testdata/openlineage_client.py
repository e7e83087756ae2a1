"""Sends run, job and dataset events through the official client: URL TOKEN."""

import sys

from openlineage.client import OpenLineageClient
from openlineage.client import event_v2 as ev
from openlineage.client.facet_v2 import column_lineage_dataset as columns
from openlineage.client.facet_v2 import documentation_dataset, schema_dataset
from openlineage.client.uuid import generate_new_uuid

url, token = sys.argv[1:]
client = OpenLineageClient(config={"transport": {
    "type": "http", "url": url, "compression": "gzip", "timeout": 60,
    "auth": {"type": "api_key", "apiKey": token},
}})


def field(name, kind, subtype):
    return columns.InputField("wh", "shop.orders", name, [columns.Transformation(kind, subtype)])


daily = ev.OutputDataset("wh", "shop.daily", facets={
    "schema": schema_dataset.SchemaDatasetFacet([schema_dataset.SchemaDatasetFacetFields("revenue", "numeric")]),
    "columnLineage": columns.ColumnLineageDatasetFacet(
        {"revenue": columns.Fields([field("total", "DIRECT", "AGGREGATION")])},
        [field("status", "INDIRECT", "FILTER")],
    ),
})
run, job = ev.Run(str(generate_new_uuid())), ev.Job("etl", "daily")
board = {"documentation": documentation_dataset.DocumentationDatasetFacet("For the board")}
for event in [
    ev.RunEvent(eventType=ev.RunState.START, eventTime="2026-03-01T02:00:00+01:00", run=run, job=job,
                inputs=[ev.InputDataset("wh", "shop.orders")]),
    ev.RunEvent(eventType=ev.RunState.COMPLETE, eventTime="2026-03-01T02:05:00+01:00", run=run, job=job, outputs=[daily]),
    ev.JobEvent(eventTime="2026-03-01T03:00:00Z", job=ev.Job("etl", "board"),
                inputs=[ev.InputDataset("wh", "shop.daily")], outputs=[ev.OutputDataset("wh", "shop.board")]),
    ev.DatasetEvent(eventTime="2026-03-01T03:00:00Z", dataset=ev.StaticDataset("wh", "shop.board", facets=board)),
]:
    client.emit(event)
