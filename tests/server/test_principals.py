"""`tarn principal` and `tarn role`, on a warehouse and through a server."""

import pytest

from harness.server import unique


@pytest.fixture(params=["local", "--server"])
def cli(request, server):
    return server.tarn if request.param == "local" else server.admin.tarn


def named(items, name):
    return next((item for item in items if item["name"] == name), None)


def test_principal_signs_in_with_the_secret_that_its_creation_prints(server, cli):
    name, roles = unique("job"), sorted([unique("role"), unique("role")])
    for role in roles:
        cli.run("role", "create", role)
    created = cli.json("principal", "create", name, "--role", roles[0], "--role", roles[1])
    assert (created["name"], created["roles"]) == (name, roles)
    assert server.client(f"{name}:{created['secret']}").get("/api/v1/whoami")["Roles"] == roles
    assert named(cli.json("principal", "list"), name) == {"name": name, "roles": roles}


def test_rotation_ends_the_old_secret_and_its_tokens(server, cli):
    old = server.principal()
    secret = cli.json("principal", "rotate", old.name)["secret"]
    old.get("/api/v1/whoami", status=401)
    server.anonymous.sign_in(old.credential, status=401)
    assert server.client(f"{old.name}:{secret}").get("/api/v1/whoami")["Roles"] == [old.name]


def test_tokens_of_a_deleted_principal_do_not_pass_to_its_namesake(server, cli):
    old = server.principal()
    cli.run("principal", "delete", old.name)
    assert named(cli.json("principal", "list"), old.name) is None
    assert cli.json("principal", "create", old.name)["roles"] == []
    old.get("/api/v1/whoami", status=401)
    server.anonymous.sign_in(old.credential, status=401)


def test_role_is_created_granted_assigned_and_deleted(server, cli, ns, table):
    role, caller = unique("role"), server.principal()
    cli.run("role", "create", role)
    cli.sql(f"GRANT SELECT ON TABLE {table.name} TO ROLE {role}")
    grants = [{"privilege": "SELECT", "namespace": ns, "table": "t"}]
    assert named(cli.json("role", "list"), role) == {"name": role, "grants": grants}
    cli.run("role", "assign", role, caller.name)
    caller.get(table.path, status=200)
    cli.run("role", "unassign", role, caller.name)
    caller.get(table.path, status=403)
    cli.run("role", "delete", role)
    assert named(cli.json("role", "list"), role) is None


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("principal create admin", "already exists"),
        ("role create admin", "already exists"),
        ("principal rotate absent", "absent"),
        ("principal delete absent", "absent"),
        ("role delete absent", "absent"),
        ("role assign absent admin", "absent"),
        ("role assign admin absent", "absent"),
        ("principal create a:b", "a:b"),
    ],
)
def test_mistake_is_named(cli, command, message):
    assert message in cli.fails(*command.split())


def test_principal_with_an_unknown_role_is_not_created(cli):
    assert "absent" in cli.fails("principal", "create", name := unique("job"), "--role", "absent")
    assert named(cli.json("principal", "list"), name) is None


def test_oidc_principal_gets_no_secret(server, cli):
    name = f"oidc:{unique('subject')}"
    assert not cli.json("principal", "create", name).get("secret")
    form = {"grant_type": "client_credentials", "client_id": name, "client_secret": ""}
    server.anonymous.post("/iceberg/v1/oauth/tokens", data=form, status=(400, 401))


def test_only_an_administrator_runs_them_through_a_server(server, ns):
    cli = server.principal(f"MANAGE ON NAMESPACE {ns}").tarn
    for command in ("principal list", "principal rotate admin", "role create r"):
        assert "MANAGE" in cli.fails(*command.split())
