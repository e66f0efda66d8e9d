"""On a server each query has a fixed cost, so a small audit must not make one for each of its features."""

import audit
from audit.source.table import Engine
from tests.features.fair import config, table


def test_clusters_take_no_more_queries_with_more_groupings_segments_and_periods(monkeypatch):
    asked, rows = [], Engine.rows
    monkeypatch.setattr(Engine, "rows", lambda engine, sql: asked.append(sql) or rows(engine, sql))

    def queries(**keys):
        asked.clear()
        audit.run(config("cluster", min_group_size=1, **keys), table())  # small groups are pooled apart
        return len(asked)

    def for_clusters(**keys):
        return queries(data={"date": "day", "cluster": "person"}, **keys) - queries(
            data={"date": "day"}, **keys
        )

    many = {
        "attributes": ["g", "screened"],
        "intersections": [["g", "screened"]],
        "segments": ["job", "site"],
    }
    assert 0 < for_clusters(trend="month", **many) == for_clusters(trend="month", segments=["job"]) == 2
