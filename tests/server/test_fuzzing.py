import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance
from support.servers import serving

from yoriai.interfaces.http.calls import offered


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("fuzzing") / "team.db") as server:
        yield server, schemathesis.openapi.from_url(f"{server.url}/openapi.json")


def test_the_description_is_valid_openapi(api):
    api[1].validate()


@pytest.mark.parametrize("name", offered())
def test_no_request_causes_a_server_error(api, name):
    server, schema = api
    operation = schema[f"/v1/{name}"]["POST"]
    headers = {"Authorization": f"Bearer {server.token()}"}

    for mode in GenerationMode:

        @settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def send(case):
            response = case.call(headers=headers)
            case.validate_response(
                response, [not_a_server_error, content_type_conformance, response_schema_conformance]
            )

        send()
