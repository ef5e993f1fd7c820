"""The messages as JSON Schemas, for producers in any language."""

from typing import Any

from tuyere.messages.schemas import VERSION, Readings, Record, Topic


def json_schema(topic: Topic) -> dict[str, Any]:
    """Return the schema of what a live producer sends on a topic."""
    schema = (Readings if topic is Topic.READINGS else Record).model_json_schema()
    values = schema["properties"]["values"]
    values["additionalProperties"]["type"] = ["number", "null"]
    schema["required"] = sorted({*schema["required"], "type"})
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": f"Tuyere {topic}, version {VERSION}",
    }
