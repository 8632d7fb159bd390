"""The first start, secrets, tokens, TLS, and requests that a web page could cause."""

import datetime
import ipaddress
import stat

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness import metadata, rest
from harness.server import wait_until

TOKENS = f"{rest.ROOT}/oauth/tokens"
WHOAMI = "/api/v1/whoami"
EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"


def test_only_the_first_start_makes_an_administrator(serve, tarn):
    first = serve()
    file = tarn.database.with_name("admin.credential")
    assert first.announcement["credential_file"] == str(file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    first.stop()
    second = serve()
    assert second.announcement["credential_file"] is None
    assert second.client(token=first.admin.token).get(WHOAMI)["Name"] == "admin"


def test_first_start_tells_the_operator_how_to_sign_in(tarn):
    with tarn.popen("serve", "--listen", "127.0.0.1:0") as process:
        try:
            advice = next(line for line in process.stdout if "--credential-file" in line)
            _, *command = advice.split()
            assert tarn.json(*command, "SHOW GRANTS")[0]["privilege"] == "MANAGE"
        finally:
            process.terminate()


def test_secrets_and_tokens_are_neither_stored_nor_logged(serve, tarn):
    server = serve()
    caller = server.principal()
    server.anonymous.sign_in(f"{caller.name}:a-mistyped-secret", status=401)
    caller.get(f"{WHOAMI}?access_token={caller.token}")
    server.stop()
    kept = metadata.stored_bytes(tarn) + server.log_file.read_bytes()
    assert caller.name.encode() in kept
    for client in (caller, server.admin):
        assert client.credential.split(":")[1].encode() not in kept
        assert client.token.encode() not in kept
    assert b"mistyped" not in kept


def test_wrong_secret_and_unknown_name_get_the_same_answer(server):
    wrong, unknown = (server.anonymous.sign_in(c, 401).json() for c in ("admin:x", "nobody:x"))
    assert wrong == unknown and wrong["error"] == "invalid_client"


def test_secret_can_come_in_the_basic_header(server):
    form, pair = {"grant_type": "client_credentials"}, tuple(server.admin_credential.split(":"))
    token = server.anonymous.post(TOKENS, data=form, auth=pair)["access_token"]
    assert server.client(token=token).get(WHOAMI)["Name"] == "admin"


def test_token_is_exchanged_for_a_new_one_only_while_it_is_good(serve, tarn):
    server = serve()
    form = {"grant_type": EXCHANGE, "subject_token": server.admin.token}
    renewed = server.client(token=server.anonymous.post(TOKENS, data=form)["access_token"])
    assert renewed.get(WHOAMI)["Name"] == "admin"
    with metadata.connect(tarn) as catalog:
        catalog.execute("UPDATE tarn_tokens SET expires_ms = expires_ms - 3600000")
    assert (
        rest.error_type(renewed.get(f"{rest.ROOT}/config", status=401)) == "NotAuthorizedException"
    )
    server.anonymous.post(TOKENS, data=form, status=401)


def test_no_auth_works_on_loopback_only(serve, tarn):
    assert "loopback" in tarn.run("serve", "--help").stdout
    assert "--no-auth is refused" in tarn.fails("serve", "--no-auth", "--listen", "0.0.0.0:0")
    server = serve("--no-auth")
    server.anonymous.catalog().create_namespace("db")
    assert tarn.json("audit")[0]["principal"] == "anonymous"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example:8181"}, 403),
        ({"Host": "127.rebound.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "Tarn.Example:8181"}, 200),
    ],
    ids=str,
)
def test_web_page_cannot_drive_an_open_server(serve, tarn, headers, status):
    server = serve("--no-auth", "--allow-host", "tarn.example")
    server.anonymous.post(
        "/api/v1/sql", {"Sql": "CREATE DATABASE db"}, status=status, headers=headers
    )
    assert bool(tarn.sql("SHOW DATABASES")) == (status == 200)


@pytest.fixture
def tls_files(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(address, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (tmp_path / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return tmp_path / "cert.pem", tmp_path / "key.pem"


def test_tls_serves_clients_that_trust_the_certificate(serve, tls_files):
    certificate, key = tls_files
    server = serve("--tls-cert", certificate, "--tls-key", key, ca_file=certificate)
    assert server.url.startswith("https://")
    assert len(server.admin.tarn.sql("FROM range(100000)")) == 100000
    assert "certificate" in server.admin.tarn.sql_fails("SELECT 1", env={"TARN_CA_FILE": None})
    with pytest.raises(requests.ConnectionError):
        server.anonymous.session.get(server.url.replace("https", "http") + "/healthz")
    wait_until(lambda: server.admin.get(WHOAMI))


def test_unusable_tls_file_is_named(tarn, tls_files):
    certificate, _ = tls_files
    for key in (certificate, tarn.directory / "absent.pem"):
        assert str(key) in tarn.fails("serve", "--tls-cert", certificate, "--tls-key", key)
    tarn.fails("serve", "--tls-cert", certificate, status=2)
    assert not tarn.warehouse.exists()
