from collections import defaultdict

from ninja.openapi.schema import OpenAPISchema

from analytics.web.api import api


def test_no_two_schemas_share_a_name(monkeypatch):
    """The document would keep only the last of them."""
    shapes, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def note(document, definitions):
        for name, schema in definitions.items():
            shapes[name].add(tuple(schema.get("properties") or schema.get("enum", ())))
        add(document, definitions)

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", note)
    schemas = api.get_openapi_schema()["components"]["schemas"]

    # Pydantic puts the module before names that clash within one operation.
    assert [name for name, found in shapes.items() if len(found) > 1 or "__" in name] == []
    released = {"ClassOut": "total", "PagedClassOut": "items", "Outcome": "frame_ms"}
    assert all(field in schemas[name]["properties"] for name, field in released.items())
