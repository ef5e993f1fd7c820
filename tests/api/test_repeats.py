"""A parameter that takes one value is refused if it is given twice, on every route."""

import re

import pytest

pytestmark = pytest.mark.embedded


def test_only_a_list_may_be_given_twice(site, client):
    site.register()
    refused = {}
    expected = {}
    for path, operations in site.app.openapi()["paths"].items():
        address = re.sub(r"{\w+}", "1", path.replace("{furnace}", "bf1"))
        for method, operation in operations.items():
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    name = parameter["name"]
                    response = client.request(method, address, params=[(name, "1"), (name, "2")])
                    refused[method, path, name] = f"{name} is given 2 times" in response.text
                    expected[method, path, name] = "'array'" not in str(parameter["schema"])
    assert refused == expected
    assert set(expected.values()) == {True, False}


def test_a_second_tag_does_not_replace_the_first(site, client):
    site.add_normal_furnace()
    response = client.get("/api/v1/furnaces/bf1/trend?tag=blast_volume&tag=pressure_drop")
    assert response.status_code == 422
    assert response.json()["detail"] == "tag is given 2 times, and takes one value here; give it once"
