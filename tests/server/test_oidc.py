"""Tokens of an OpenID Connect provider, made by PyJWT and checked against its published keys."""

import base64
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from harness.server import Server, wait_until
from harness.tarn import Tarn

WHOAMI = "/api/v1/whoami"


class Provider(ThreadingHTTPServer):
    """Publishes a discovery document and keys, which is all that Tarn asks of a provider."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Documents)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.keys = {"rsa": new_rsa_key(), "ec": ec.generate_private_key(ec.SECP256R1())}
        self.is_down = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def token(self, kid="rsa", algorithm="RS256", key=None, **changes):
        claims = {"iss": self.issuer, "aud": "tarn", "sub": "job-1", "exp": int(time.time()) + 600}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode(claims, key or self.keys[kid], algorithm, {"kid": kid})

    @property
    def options(self):
        return "--oidc-issuer", self.issuer, "--oidc-audience", "tarn"


class Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        keys = [
            jwt.get_algorithm_by_name("ES256" if kid == "ec" else "RS256").to_jwk(
                key.public_key(), as_dict=True
            )
            | {"kid": kid}
            for kid, key in self.server.keys.items()
        ]
        documents = {
            "/.well-known/openid-configuration": {"jwks_uri": f"{self.server.issuer}/keys"},
            "/keys": {"keys": keys},
        }
        self.send_response(500 if self.server.is_down else 200)
        self.end_headers()
        self.wfile.write(json.dumps(documents[self.path]).encode())

    def log_message(self, *_):
        pass


def new_rsa_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider
        provider.shutdown()


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    tarn = Tarn(tmp_path_factory.mktemp("oidc"))
    with Server(tarn, *provider.options, "--oidc-roles-claim", "realm.roles") as server:
        yield server


@pytest.mark.parametrize(
    ("kid", "algorithm"), [("rsa", "RS256"), ("rsa", "PS256"), ("ec", "ES256")]
)
def test_subject_signs_in_and_has_no_privilege_by_default(server, provider, kid, algorithm):
    caller = server.client(token=provider.token(kid, algorithm, sub="admin", aud=["other", "tarn"]))
    assert caller.get(WHOAMI) == {"Name": "oidc:admin", "Roles": [], "Grants": []}


def test_roles_come_from_the_claim_and_from_the_principal(server, provider, table):
    reader, other = server.principal(f"SELECT ON TABLE {table.name}"), server.principal()
    server.admin.post("/api/v1/principals", {"Name": "oidc:job-2", "Roles": [other.name]})
    caller = server.client(token=provider.token(sub="job-2", realm={"roles": [reader.name, "x"]}))
    assert caller.get(WHOAMI)["Roles"] == [other.name, reader.name]
    assert caller.tarn.sql(f"FROM {table.name}") == []


def with_algorithm(provider, name):
    """A token whose sender picked the algorithm, keyed with what is public."""

    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    header = encoded(json.dumps({"alg": name, "kid": "rsa"}).encode())
    text = f"{header}.{provider.token().split('.')[1]}"
    public = (
        provider.keys["rsa"]
        .public_key()
        .public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    )
    return (
        f"{text}.{'' if name == 'none' else encoded(hmac.digest(public, text.encode(), 'sha256'))}"
    )


BAD_TOKENS = {
    "expired": lambda p: p.token(exp=int(time.time()) - 600),
    "not yet valid": lambda p: p.token(nbf=int(time.time()) + 600),
    "without an end": lambda p: p.token(exp=None),
    "without a subject": lambda p: p.token(sub=None),
    "for another audience": lambda p: p.token(aud="other"),
    "without an audience": lambda p: p.token(aud=None),
    "of another issuer": lambda p: p.token(iss=p.issuer + "/other"),
    "signed with another key": lambda p: p.token(key=new_rsa_key()),
    "with an unknown key id": lambda p: p.token("absent", key=new_rsa_key()),
    "unsigned": lambda p: with_algorithm(p, "none"),
    "signed with the public key": lambda p: with_algorithm(p, "HS256"),
    "not a token": lambda p: "a.b.c",
}


@pytest.mark.parametrize("case", BAD_TOKENS)
def test_bad_token_is_401(server, provider, case):
    server.client(token=BAD_TOKENS[case](provider)).get(WHOAMI, status=401)


def test_new_key_of_the_provider_is_picked_up(server, provider):
    server.client(token=provider.token()).get(WHOAMI)
    provider.keys["next"] = new_rsa_key()
    caller = server.client(token=provider.token("next"))
    wait_until(lambda: caller.request("GET", WHOAMI, status=(200, 401)).ok)


def test_provider_that_is_down_gives_503_and_spares_other_callers(serve, provider, monkeypatch):
    monkeypatch.setattr(provider, "is_down", True)
    server = serve(*provider.options)
    reply = server.client(token=provider.token()).get(WHOAMI, status=503)
    assert provider.issuer in reply["Error"]["Message"]
    server.admin.get(WHOAMI, status=200)


def test_server_without_a_provider_takes_no_such_token(serve, provider):
    serve().client(token=provider.token()).get(WHOAMI, status=401)
