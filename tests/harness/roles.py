"""One principal for each privilege at each level, and a small warehouse to try them on."""

from harness import rest
from harness.server import unique

INCLUDED_IN = {
    "ANY": ("SELECT", "INSERT", "MODIFY", "MANAGE"),
    "SELECT": ("SELECT", "MODIFY", "MANAGE"),
    "INSERT": ("INSERT", "MODIFY", "MANAGE"),
    "MODIFY": ("MODIFY", "MANAGE"),
    "MANAGE": ("MANAGE",),
}


def on_warehouse(privilege):
    return {f"{held} on the warehouse" for held in INCLUDED_IN[privilege]}


def on_namespace(privilege):
    return on_warehouse(privilege) | {f"{held} on the namespace" for held in INCLUDED_IN[privilege]}


def on_table(privilege):
    """The roles that hold `privilege` on the table and the view, directly or by inheritance."""
    return on_namespace(privilege) | {f"{held} on the table" for held in INCLUDED_IN[privilege]}


ADMINISTRATOR = on_warehouse("MANAGE")
SEES_NAMESPACE = on_table("ANY") | {"MANAGE on a sibling table"}
SIGNED_IN = SEES_NAMESPACE | {"MANAGE on a sibling namespace", "no grants"}


def principals(server):
    """A client for each role of SIGNED_IN. `World` gives them their grants below the warehouse."""

    def grants(role):
        return [f"{role.split()[0]} ON WAREHOUSE"] if role in on_warehouse("ANY") else []

    return {role: server.principal(*grants(role)) for role in sorted(SIGNED_IN)}


class World:
    """A namespace with the tables `t` and `t2` and the view `v`, granted to the given clients.

    Each sibling's name starts with that of the real thing, to catch a comparison by prefix.
    """

    def __init__(self, server, clients):
        self.server, self.admin = server, server.admin
        self.ns = ns = unique("ns")
        self.table, self.sibling, self.view = f"{ns}.t", f"{ns}.t2", f"{ns}.v"
        for namespace in (ns, f"{ns}2"):
            rest.create_namespace(self.admin, namespace)
        self.rest = rest.RestTable.create(self.admin, self.table)
        self.first_snapshot = self.rest.append(1)
        self.rest.append(2)
        rest.create_table(self.admin, self.sibling)
        rest.create_view(self.admin, self.view, "SELECT id, name FROM t")
        objects = {
            "the table": [f"TABLE {self.table}", f"VIEW {self.view}"],
            "the namespace": [f"NAMESPACE {ns}"],
            "a sibling table": [f"TABLE {self.sibling}"],
            "a sibling namespace": [f"NAMESPACE {ns}2"],
        }
        grants = [
            f"GRANT {role.split()[0]} ON {target} TO ROLE {client.name}"
            for role, client in clients.items()
            for target in objects.get(role.partition(" on ")[2], [])
        ]
        if grants:
            self.admin.sql(";".join(grants))


def last_change(server):
    """The id of the newest entry in the audit trail."""
    return server.admin.get("/api/v1/audit?limit=1")["Entries"][0]["Id"]
