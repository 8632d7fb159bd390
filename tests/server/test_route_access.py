"""Every route against every role."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from harness import rest, roles
from harness.roles import ADMINISTRATOR, SEES_NAMESPACE, SIGNED_IN, on_namespace, on_table
from harness.server import unique

NO_TOKEN = "no token"
PUBLIC = SIGNED_IN | {NO_TOKEN}
NAMESPACE = "/iceberg/v1/namespaces/{namespace}"
TABLE = NAMESPACE + "/tables/{table}"
VIEW = NAMESPACE + "/views/{view}"
DATASET = "/api/v1/datasets/{id}"


@dataclass
class Rule:
    """`prepare(world, caller)` gives the `body`, and values for the parameters of the path."""

    allowed: set
    status: int = 200
    prepare: Callable = lambda world, caller: {}
    uses_up_world: bool = False
    query: str = ""
    undo: str = ""  # What the administrator posts afterwards.


def body(make):
    return lambda world, caller: {"body": make(world) if callable(make) else make}


def child_namespace(world, caller):
    rest.create_namespace(world.admin, child := f"{world.ns}.{unique('child')}")
    return {"namespace": child.replace(".", "%1F")}


def unregistered_table(world, caller):
    rest.create_table(world.admin, name := f"{world.ns}.{unique('t')}")
    reply = world.admin.post(rest.table_path(name) + "/unregister")
    return {"body": {"name": unique("t"), "metadata-location": reply["metadata-location"]}}


def unregistered_dataset(world, caller):
    location = unregistered_table(world, caller)["body"]["metadata-location"]
    return {"id": f"{world.ns}.{unique('t')}", "body": {"Location": location}}


def dropped_view(world, caller):
    view = rest.create_view(world.admin, name := f"{world.ns}.{unique('v')}")
    world.admin.delete(rest.view_path(name))
    return {"body": {"name": unique("v"), "metadata-location": view["metadata-location"]}}


def dropped_table(world, caller):
    rest.create_table(world.admin, name := f"{world.ns}.{unique('t')}")
    world.admin.delete(rest.table_path(name))
    return {"id": name}


def plan(world, caller):
    reply = caller.post(f"{world.rest.path}/plan", {}, status=None)
    if "plan-id" not in reply:
        reply = world.admin.post(f"{world.rest.path}/plan", {})
    return {"plan": reply["plan-id"]}


def session(world, caller):
    owner = caller if caller.token else world.admin
    return {"session": owner.post("/api/v1/sql/sessions")["Id"]}


def principal(world, caller):
    name = world.server.principal().name
    return {"principal": name, "role": name}


def principal_and_other_role(world, caller):
    return {"principal": world.server.principal().name, "role": world.server.principal().name}


def sign_in(world, caller):
    name, secret = world.server.admin_credential.split(":")
    return {
        "form": {"grant_type": "client_credentials", "client_id": name, "client_secret": secret}
    }


def new_property():
    return {unique("key"): "value"}


def commit():
    return {"requirements": [], "updates": [rest.set_properties(new_property())]}


def transaction(world):
    return {"table-changes": [{"identifier": rest.identifier(world.table), **commit()}]}


def optimizer_rules(base, readers, managers):
    query = "?type=retention"

    def without_own(world, caller):
        path = base.format(id=world.table, namespace=world.ns)
        world.admin.delete(f"{path}/optimizers{query}&inherit=true")
        return {"body": {}}

    return {
        f"GET {base}/optimizers": Rule(readers),
        f"POST {base}/optimizers": Rule(managers, 201, without_own, query=query),
        f"PUT {base}/optimizers": Rule(managers, 200, without_own, query=query),
        f"DELETE {base}/optimizers": Rule(managers, 204, query=f"{query}&inherit=true"),
    }


# The variable is not set, so nothing connects.
CLUSTER = {"Client": {"bootstrap.servers": {"Env": "TARN_NO_BROKER"}}}
PIPELINE = "/api/v1/pipelines/{name}"


def cluster(world, caller):
    world.admin.post("/api/v1/kafka-clusters", {"Name": (name := unique("c")), **CLUSTER})
    return {"name": name, "body": CLUSTER}


def pipeline_spec(world):
    name = cluster(world, None)["name"]
    spec = {"Cluster": name, "Topic": "t", "Format": "bytes", "Mode": "upsert"}
    return {"Name": name, "Table": world.table, **spec}


def pipeline(request=lambda spec: {}):
    def prepare(world, caller):
        world.admin.post("/api/v1/pipelines", spec := pipeline_spec(world))
        return {"name": spec["Name"], "body": request(spec)}

    return prepare


COLUMNS = [{"Name": "id", "Type": "bigint"}]


def new_dataset(world, caller):
    return {"body": {"Name": f"{world.ns}.{unique('t')}", "Columns": COLUMNS}}


def template(world, caller):
    world.admin.post("/api/v1/templates", {"Name": (name := unique("template"))})
    return {"name": name, "body": {}}


def other_catalog(world):
    """The server itself, as a caller without grants sees it."""
    server = world.admin.server
    token = server.tarn.directory / "other-catalog.token"
    if not token.exists():
        token.write_text(server.principal().token)
    return {"Type": "rest", "Uri": f"{server.url}/iceberg", "Token": {"file": str(token)}}


def attached_catalog(world, caller):
    name = unique("catalog")
    world.admin.put(f"/api/v1/catalogs/{name}", other_catalog(world))
    return {"name": name, "body": other_catalog(world)}


def upload(world, caller):
    """The caller's own, if they may upload."""
    path = f"/api/v1/datasets/{world.table}/files?name=a.csv"
    reply = caller.request("POST", path, data=b"id\n1", status=None)
    file = (reply.json() if reply.ok else world.admin.post(path, data=b"id\n1"))["Id"]
    return {"file": file, "body": {"FileIds": [file]}}


def own_copy(world, caller):
    return {"id": f"{world.ns}.{unique('t')}", "body": {"From": world.table}}


SIGN = {"region": "us-east-1", "uri": "http://127.0.0.1/bucket/key", "method": "GET", "headers": {}}

RULES = {
    "GET /healthz": Rule(PUBLIC),
    "GET /api/v1/openapi.json": Rule(PUBLIC),
    "POST /iceberg/v1/oauth/tokens": Rule(PUBLIC, 200, sign_in),
    "GET /iceberg/v1/config": Rule(SIGNED_IN),
    # Maintenance
    **optimizer_rules(DATASET, on_table("SELECT"), on_table("MANAGE")),
    **optimizer_rules("/api/v1/namespaces/{namespace}", SEES_NAMESPACE, on_namespace("MANAGE")),
    **optimizer_rules("/api/v1", SIGNED_IN, ADMINISTRATOR),
    f"GET {DATASET}/optimizers/runs": Rule(on_table("SELECT")),
    f"POST {DATASET}/optimizers/runs": Rule(on_table("MODIFY"), query="?type=compaction"),
    f"POST {DATASET}/maintenance/pause": Rule(on_table("MANAGE"), uses_up_world=True),
    f"POST {DATASET}/maintenance/resume": Rule(on_table("MANAGE")),
    "POST /api/v1/maintenance/pause": Rule(ADMINISTRATOR, undo="/api/v1/maintenance/resume"),
    "POST /api/v1/maintenance/resume": Rule(ADMINISTRATOR),
    f"POST {DATASET}/vacuum": Rule(on_table("MANAGE")),
    f"POST {DATASET}/erase": Rule(on_table("MANAGE"), 200, body({"Where": "false"})),
    f"GET {DATASET}/health": Rule(on_table("SELECT")),
    f"GET {DATASET}/tiers": Rule(on_table("SELECT")),
    **{
        f"GET {DATASET}/{part}": Rule(on_table("SELECT"))
        for part in ("layout", "partitions", "data-files", "snapshots", "schemas", "schemas/diff")
    },
    f"GET {DATASET}/grants": Rule(on_table("ANY")),
    "GET /api/v1/health": Rule(SIGNED_IN),
    "GET /api/v1/overview": Rule(SIGNED_IN),
    "GET /api/v1/alerts": Rule(SIGNED_IN),
    "GET /metrics": Rule(PUBLIC),
    "POST /api/v1/tiers/inventory": Rule(ADMINISTRATOR, 200, body({"Files": []})),
    # Pipelines
    "GET /api/v1/kafka-clusters": Rule(ADMINISTRATOR),
    "POST /api/v1/kafka-clusters": Rule(
        ADMINISTRATOR, 201, body(lambda w: {"Name": unique("c"), **CLUSTER})
    ),
    "PUT /api/v1/kafka-clusters/{name}": Rule(ADMINISTRATOR, 200, cluster),
    "DELETE /api/v1/kafka-clusters/{name}": Rule(ADMINISTRATOR, 204, cluster),
    "GET /api/v1/pipelines": Rule(SIGNED_IN),
    "POST /api/v1/pipelines": Rule(ADMINISTRATOR, 201, body(pipeline_spec)),
    f"PUT {PIPELINE}": Rule(ADMINISTRATOR, 200, pipeline(lambda spec: spec)),
    f"GET {PIPELINE}": Rule(on_table("SELECT"), 200, pipeline()),
    f"GET {PIPELINE}/dead-letters": Rule(on_table("SELECT"), 200, pipeline()),
    f"DELETE {PIPELINE}": Rule(ADMINISTRATOR, 204, pipeline()),
    f"POST {PIPELINE}/pause": Rule(on_table("MANAGE"), 200, pipeline()),
    f"POST {PIPELINE}/resume": Rule(on_table("MANAGE"), 400, pipeline(lambda _: {"From": "?"})),
    f"POST {PIPELINE}/verify": Rule(on_table("MANAGE"), 400, pipeline(lambda _: {"Sample": 0})),
    f"POST {PIPELINE}/replay": Rule(on_table("MANAGE"), 400, pipeline()),
    f"POST {PIPELINE}/republish": Rule(ADMINISTRATOR, 400, pipeline()),
    # Namespaces
    "GET /iceberg/v1/namespaces": Rule(SIGNED_IN),
    "POST /iceberg/v1/namespaces": Rule(
        on_namespace("MANAGE"), 200, body(lambda w: {"namespace": [w.ns, unique("child")]})
    ),
    f"GET {NAMESPACE}": Rule(SEES_NAMESPACE),
    f"HEAD {NAMESPACE}": Rule(SEES_NAMESPACE, 204),
    f"DELETE {NAMESPACE}": Rule(on_namespace("MANAGE"), 204, child_namespace),
    f"POST {NAMESPACE}/properties": Rule(
        on_namespace("MANAGE"), 200, body(lambda w: {"updates": new_property()})
    ),
    # Tables
    f"GET {NAMESPACE}/tables": Rule(SEES_NAMESPACE),
    f"POST {NAMESPACE}/tables": Rule(
        on_namespace("MODIFY"), 200, body(lambda w: {"name": unique("t"), "schema": rest.SCHEMA})
    ),
    f"POST {NAMESPACE}/register": Rule(ADMINISTRATOR, 200, unregistered_table),
    f"GET {TABLE}": Rule(on_table("ANY")),
    f"HEAD {TABLE}": Rule(on_table("ANY"), 204),
    f"POST {TABLE}": Rule(on_table("MODIFY"), 200, body(lambda w: commit())),
    f"DELETE {TABLE}": Rule(on_table("MANAGE"), 204, uses_up_world=True),
    f"POST {TABLE}/unregister": Rule(on_table("MANAGE"), uses_up_world=True),
    f"GET {TABLE}/credentials": Rule(on_table("ANY")),
    # A local table has nothing to sign.
    f"POST {TABLE}/sign": Rule(on_table("ANY"), 400, body(SIGN)),
    f"POST {TABLE}/metrics": Rule(
        on_table("ANY"), 204, body(lambda w: rest.commit_report(w.table))
    ),
    f"POST {TABLE}/plan": Rule(on_table("SELECT"), 200, body({})),
    f"GET {TABLE}/plan/{{plan}}": Rule(on_table("SELECT"), 200, plan),
    f"DELETE {TABLE}/plan/{{plan}}": Rule(on_table("SELECT"), 204, plan),
    f"POST {TABLE}/tasks": Rule(on_table("SELECT"), 404, body({"plan-task": "unknown"})),
    "POST /iceberg/v1/tables/rename": Rule(
        on_namespace("MANAGE"), 204, body(lambda w: rest.renaming(w.table, f"{w.ns}.u")), True
    ),
    "POST /iceberg/v1/transactions/commit": Rule(on_table("MODIFY"), 204, body(transaction)),
    # Views
    f"GET {NAMESPACE}/views": Rule(SEES_NAMESPACE),
    f"POST {NAMESPACE}/views": Rule(
        on_namespace("MODIFY"), 200, body(lambda w: rest.view_request(f"{w.ns}.{unique('v')}"))
    ),
    f"POST {NAMESPACE}/register-view": Rule(ADMINISTRATOR, 200, dropped_view),
    f"GET {VIEW}": Rule(on_table("ANY")),
    f"HEAD {VIEW}": Rule(on_table("ANY"), 204),
    f"POST {VIEW}": Rule(on_table("MODIFY"), 200, body(lambda w: commit())),
    f"DELETE {VIEW}": Rule(on_table("MANAGE"), 204, uses_up_world=True),
    "POST /iceberg/v1/views/rename": Rule(
        on_namespace("MANAGE"), 204, body(lambda w: rest.renaming(w.view, f"{w.ns}.u")), True
    ),
    # Principals and roles
    "GET /api/v1/whoami": Rule(SIGNED_IN),
    "GET /api/v1/principals": Rule(ADMINISTRATOR),
    "POST /api/v1/principals": Rule(ADMINISTRATOR, 201, body(lambda w: {"Name": unique("p")})),
    "DELETE /api/v1/principals/{principal}": Rule(ADMINISTRATOR, 204, principal),
    "POST /api/v1/principals/{principal}/secret": Rule(ADMINISTRATOR, 200, principal),
    "GET /api/v1/roles": Rule(ADMINISTRATOR),
    "POST /api/v1/roles": Rule(ADMINISTRATOR, 201, body(lambda w: {"Name": unique("r")})),
    "DELETE /api/v1/roles/{role}": Rule(ADMINISTRATOR, 204, principal),
    "PUT /api/v1/roles/{role}/principals/{principal}": Rule(
        ADMINISTRATOR, 204, principal_and_other_role
    ),
    "DELETE /api/v1/roles/{role}/principals/{principal}": Rule(ADMINISTRATOR, 204, principal),
    "GET /api/v1/audit": Rule(on_table("MANAGE"), query="?table={id}"),
    # Datasets
    "GET /api/v1/datasets": Rule(SIGNED_IN),
    "POST /api/v1/datasets": Rule(on_namespace("MODIFY"), 201, new_dataset),
    f"GET {DATASET}": Rule(on_table("ANY")),
    f"PUT {DATASET}": Rule(on_table("MODIFY"), 200, body(lambda w: {"Properties": new_property()})),
    f"DELETE {DATASET}": Rule(on_table("MANAGE"), 204, uses_up_world=True),
    "GET /api/v1/templates": Rule(SIGNED_IN),
    "POST /api/v1/templates": Rule(ADMINISTRATOR, 201, body(lambda w: {"Name": unique("t")})),
    "GET /api/v1/templates/{name}": Rule(SIGNED_IN, 200, template),
    "PUT /api/v1/templates/{name}": Rule(ADMINISTRATOR, 200, template),
    "DELETE /api/v1/templates/{name}": Rule(ADMINISTRATOR, 204, template),
    "GET /api/v1/catalogs": Rule(SIGNED_IN),
    "POST /api/v1/catalogs": Rule(
        ADMINISTRATOR, 201, body(lambda w: other_catalog(w) | {"Name": unique("catalog")})
    ),
    "PUT /api/v1/catalogs/{name}": Rule(ADMINISTRATOR, 200, attached_catalog),
    "DELETE /api/v1/catalogs/{name}": Rule(ADMINISTRATOR, 204, attached_catalog),
    f"POST {DATASET}/files": Rule(on_table("INSERT"), 201, body({"id": 1}), query="?name=a.json"),
    f"GET {DATASET}/files": Rule(on_table("ANY")),
    f"GET {DATASET}/files/{{file}}": Rule(on_table("ANY"), 200, upload),
    f"DELETE {DATASET}/files/{{file}}": Rule(on_table("INSERT"), 204, upload),
    f"POST {DATASET}/files/process": Rule(on_table("INSERT"), 200, upload),
    # Declarations and migration
    "POST /api/v1/plan": Rule(SIGNED_IN, 200, body({})),
    "POST /api/v1/apply": Rule(SIGNED_IN, 200, body({})),
    "GET /api/v1/export": Rule(ADMINISTRATOR, query="?topics=false"),
    "GET /api/v1/declarations.schema.json": Rule(PUBLIC),
    f"POST {DATASET}/adopt": Rule(ADMINISTRATOR, 409, body({"From": "folder"})),
    f"POST {DATASET}/rewrite": Rule(on_namespace("MODIFY"), 200, own_copy),
    f"POST {DATASET}/backfill": Rule(on_table("MODIFY"), 400, body({"Column": "id"})),
    "POST /api/v1/compare": Rule(
        on_table("SELECT"), 200, body(lambda w: {"Left": w.table, "Right": w.table})
    ),
    "POST /api/v1/views/{id}/cutover": Rule(
        on_table("MODIFY"), 400, lambda w, caller: {"id": w.view, "body": {"Back": True}}
    ),
    # Upkeep
    f"POST {DATASET}/optimize": Rule(on_table("MODIFY"), 200, body({})),
    f"POST {DATASET}/check": Rule(on_table("SELECT"), 200, body({"Deep": True})),
    f"POST {DATASET}/register": Rule(ADMINISTRATOR, 200, unregistered_dataset),
    f"POST {DATASET}/undrop": Rule(on_namespace("MANAGE"), 204, dropped_table),
    f"GET {DATASET}/reports": Rule(on_table("SELECT")),
    # SQL
    "POST /api/v1/sql": Rule(SIGNED_IN, 200, body({"Sql": "SELECT 1"})),
    "POST /api/v1/sql/sessions": Rule(SIGNED_IN, 201),
    "DELETE /api/v1/sql/sessions/{session}": Rule(SIGNED_IN, 204, session),
    "DELETE /api/v1/sql/queries/{query}": Rule(SIGNED_IN, 404),
}


@pytest.fixture(scope="module")
def clients(server):
    return roles.principals(server) | {NO_TOKEN: server.anonymous}


@pytest.fixture(scope="module")
def shared_world(server, clients):
    return roles.World(server, clients)


def send(route, world, caller, prepared, **overrides):
    method, template = route.split()
    values = {"namespace": world.ns, "table": "t", "view": "v", "id": world.table, "query": "q"}
    path = (template + RULES[route].query).format(**values | prepared | overrides)
    return caller.request(method, path, prepared.get("body"), None, data=prepared.get("form"))


def test_every_route_has_a_rule_here_and_in_the_openapi_document(server):
    def shape(route):
        return re.sub(r"{.*?}", "{}", route)

    served = {
        f"{method.upper()} {path}": operation
        for path, item in server.anonymous.get("/api/v1/openapi.json")["paths"].items()
        for method, operation in item.items()
        if method != "parameters"
    }
    assert set(map(shape, served)) == set(map(shape, RULES))
    assert [route for route, operation in served.items() if not operation["x-tarn-rule"]] == []


@pytest.mark.parametrize("route", [route for route in RULES if RULES[route].allowed != PUBLIC])
def test_route_refuses_other_roles_and_changes_nothing(server, clients, shared_world, route):
    expected = dict.fromkeys(PUBLIC - RULES[route].allowed, 403) | {NO_TOKEN: 401}
    prepared = RULES[route].prepare(shared_world, server.admin)
    before = roles.last_change(server)
    replies = {role: send(route, shared_world, clients[role], prepared) for role in expected}
    if "session" in prepared:
        send(route, shared_world, server.admin, prepared)
    assert {role: reply.status_code for role, reply in replies.items()} == expected
    assert roles.last_change(server) == before


@pytest.mark.parametrize("route", RULES)
def test_route_serves_the_roles_of_its_rule(server, clients, shared_world, route):
    rule = RULES[route]
    for role in sorted(rule.allowed):
        caller = clients[role]
        world = roles.World(server, {role: caller}) if rule.uses_up_world else shared_world
        reply = send(route, world, caller, rule.prepare(world, caller))
        assert reply.status_code == rule.status, f"{role}: {reply.text}"
        if rule.undo:
            server.admin.post(rule.undo)
        if route == "POST /api/v1/sql/sessions":
            caller.delete(f"/api/v1/sql/sessions/{reply.json()['Id']}")


@pytest.mark.parametrize("route", [r for r in RULES if re.search("{(namespace|id)}", r)])
def test_refusal_does_not_tell_whether_the_object_exists(server, clients, shared_world, route):
    prepared = RULES[route].prepare(shared_world, server.admin)
    missing = {"table": "absent", "view": "absent", "id": f"{shared_world.ns}.absent"}
    for names in (missing, missing | {"namespace": "absent", "id": "absent.t"}):
        assert send(route, shared_world, clients["no grants"], prepared, **names).status_code == 403
