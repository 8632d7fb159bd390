"""Staged uploads, on both formats."""

import gzip
import io
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import requests

from harness import rest
from harness.readers import delta_rows
from harness.server import Server, wait_until
from harness.tarn import Tarn
from harness.upkeep import age


class Dataset:
    def __init__(self, caller, name):
        self.caller, self.name, self.path = caller, name, f"/api/v1/datasets/{name}"

    @classmethod
    def create(cls, caller, name, kind="iceberg"):
        caller.sql(f"CREATE TABLE {name} (id bigint NOT NULL, note string) USING {kind}")
        return cls(caller, name)

    @property
    def folder(self):
        return Path(self.caller.get(self.path)["Location"])

    def staged(self):
        return list(self.folder.glob("_uploads/*"))

    def upload(self, content, name="rows.csv", **options):
        """Numbers become a CSV file of those ids."""
        if isinstance(content, list):
            content = "".join(f"{n}\n" for n in ["id", *content]).encode()
        reply = self.caller.post(
            f"{self.path}/files", data=content, params={"name": name}, **options
        )
        return reply.get("Id", reply)

    def process(self, *ids, status=200, **fields):
        return self.caller.post(
            f"{self.path}/files/process", {"FileIds": ids, **fields}, status=status
        )

    def delete(self, file, **options):
        return self.caller.delete(f"{self.path}/files/{file}", **options)

    def files(self, query=""):
        return {each["Id"]: each for each in self.caller.get(f"{self.path}/files?{query}")["Files"]}

    def ids(self):
        """As another engine reads them."""
        if self.caller.get(self.path)["Format"] == "delta":
            return sorted(delta_rows(self.folder)["id"].to_pylist())
        return sorted(
            self.caller.catalog().load_table(self.name).scan().to_arrow()["id"].to_pylist()
        )

    def snapshots(self):
        return self.caller.column(f"SELECT snapshot_id FROM {self.name}.snapshots")


@pytest.fixture(params=["iceberg", "delta"])
def dataset(request, admin, ns):
    return Dataset.create(admin, f"{ns}.t", request.param)


@pytest.fixture
def iceberg(admin, ns):
    return Dataset.create(admin, f"{ns}.t")


def parquet(ids):
    pq.write_table(pa.table({"id": ids}), buffer := io.BytesIO())
    return buffer.getvalue()


def test_files_wait_until_some_are_processed_in_one_commit(dataset):
    chosen = [
        dataset.upload([1, 2]),
        dataset.upload(gzip.compress(b'{"id": 3, "note": "x"}\n'), "rows.jsonl.gz"),
        dataset.upload(parquet([4]), "no extension"),
    ]
    left, deleted = dataset.upload([5]), dataset.upload([6])
    before = dataset.snapshots()
    assert dataset.ids() == []
    assert len(dataset.files("status=pending")) == 5

    dataset.delete(deleted)
    done = dataset.process(*chosen)["Files"]
    (snapshot,) = set(dataset.snapshots()) - set(before)
    assert [(file["Status"], file["Rows"], file["SnapshotId"]) for file in done] == [
        ("completed", rows, str(snapshot)) for rows in (2, 1, 1)
    ]
    assert dataset.ids() == [1, 2, 3, 4]
    assert list(dataset.files("status=pending")) == [left]
    assert [path.name for path in dataset.staged()] == [left]
    assert "it is completed" in dataset.delete(chosen[0], status=409)["Error"]["Message"]
    dataset.process(deleted, status=404)


def test_replacing_leaves_only_the_chosen_files_rows(dataset):
    dataset.process(first := dataset.upload([1]))
    second, third = dataset.upload([2]), dataset.upload([3])
    dataset.process(first, second, Mode="replace", status=409)
    dataset.process(second, third, Mode="replace")
    assert dataset.ids() == [2, 3]
    # Asking again replaces nothing that came since.
    dataset.process(dataset.upload([4]))
    dataset.process(second, third, Mode="replace")
    assert dataset.ids() == [2, 3, 4]


def test_a_failed_file_shows_its_line_and_cause_and_changes_nothing(dataset):
    good = dataset.upload([1])
    bad = dataset.upload([2, "two"], "bad.csv")
    null = dataset.upload(b"id,note\n3,a\n4,b\n,c\n", "null.csv")
    broken = dataset.upload(b"PAR1 but no more", "broken.parquet")
    stored = {path for path in dataset.folder.rglob("*") if path.is_file()}
    error = dataset.process(good, bad, null, broken, Mode="replace", status=400)["Error"]
    fields = [each["Field"] for each in error["Problems"]]
    assert fields == ["bad.csv:3", "null.csv:4", "broken.parquet"]
    files = dataset.files()
    assert [(files[each]["Status"], files[each]["Line"]) for each in (good, bad, null, broken)] == [
        *(("pending", None), ("failed", 3), ("failed", 4), ("failed", None))
    ]
    assert '"two"' in files[bad]["Error"] and '"id"' in files[null]["Error"]
    assert "_uploads" not in str(files)
    assert {path for path in dataset.folder.rglob("*") if path.is_file()} == stored
    dataset.delete(bad)
    dataset.process(good)
    assert dataset.ids() == [1]


def test_a_failed_file_can_be_processed_again_with_options(iceberg):
    file = iceberg.upload("id|note|more\n1|é|x\n2|-|y\n".encode("utf-16-le"))
    options = {"Encoding": "utf-16le", "Delimiter": "|", "Nulls": ["-"]}
    assert '"more"' in iceberg.process(file, status=400, **options)["Error"]["Message"]
    (done,) = iceberg.process(file, IgnoreExtraColumns=True, **options)["Files"]
    assert (done["Status"], done["Error"], done["Line"]) == ("completed", None, None)
    assert iceberg.caller.column(f"SELECT note FROM {iceberg.name} ORDER BY id") == ["é", None]


def test_a_broken_constraint_fails_its_file(admin, ns):
    dataset = Dataset.create(admin, f"{ns}.t", "delta")
    admin.sql(f"ALTER TABLE {ns}.t ADD CONSTRAINT positive CHECK (id > 0)")
    good, bad = dataset.upload([1]), dataset.upload([-1])
    dataset.process(good, bad, status=400)
    assert "positive" in dataset.files("status=failed")[bad]["Error"]
    assert dataset.ids() == []


def test_processing_twice_loads_once_even_after_a_rollback(dataset):
    dataset.process(dataset.upload([1]))
    (earlier,) = dataset.snapshots()[-1:]
    file = dataset.upload([2])
    assert dataset.process(file, file)["Files"][0] == dataset.process(file)["Files"][0]
    assert dataset.ids() == [1, 2]
    dataset.caller.sql(f"RESTORE TABLE {dataset.name} TO VERSION AS OF {earlier}")
    dataset.process(file, dataset.upload([3]))
    assert dataset.ids() == [1, 3]


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_two_servers_that_race_to_process_and_delete_agree_with_the_table(db, serve, kind):
    servers = [serve(), serve()]
    dataset = Dataset.create(servers[0].admin, "db.t", kind)
    files = {dataset.upload([n]): n for n in range(24)}

    def work(seed):
        own = Dataset(servers[seed % 2].client(servers[0].admin_credential), "db.t")
        rng = random.Random(seed)
        for _ in range(8):
            own.process(*rng.sample(sorted(files), 2), status=(200, 404))
            own.delete(rng.choice(sorted(files)), status=(204, 404, 409))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert not dataset.files("status=failed")
    assert dataset.ids() == sorted(files[file] for file in dataset.files("status=completed"))
    assert dataset.ids()


@pytest.mark.parametrize("kind", ["iceberg", "delta"])
def test_a_server_that_is_killed_while_it_processes_loads_nothing_twice(db, kind):
    db.sql(f"CREATE TABLE db.t (id bigint, note string) USING {kind}")
    files = []
    for round_number, delay in enumerate((0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.15)):
        with Server(db) as server, ThreadPoolExecutor(1) as pool:
            dataset = Dataset(server.admin, "db.t")
            files.append(
                dataset.upload(list(range(round_number * 5000, round_number * 5000 + 5000)))
            )
            request = pool.submit(dataset.process, *files)
            time.sleep(delay)
            server.kill()
            assert isinstance(request.exception(), requests.RequestException | None)
    with Server(db) as server:
        dataset = Dataset(server.admin, "db.t")
        assert len(dataset.ids()) == 5000 * len(dataset.files("status=completed"))
        dataset.process(*files)
        assert dataset.ids() == list(range(40_000))


@pytest.mark.parametrize(
    "name",
    ["../../x.csv", "/etc/x.csv", "..", "a/b\\c.csv", "s3://b/k", "v9.metadata.json", "%2e%2e%2fé"],
)
def test_a_files_name_cannot_choose_where_it_is_stored(tmp_path, serve, name):
    # Deep enough that a name which climbs out still lands in a folder that only this test writes.
    tarn = Tarn(tmp_path / "a" / "b" / "c")
    tarn.sql("CREATE DATABASE db")
    dataset = Dataset.create(serve(on=tarn).admin, "db.t")
    before = set(tmp_path.rglob("*"))
    file = dataset.upload([1], name)
    uploads = dataset.folder / "_uploads"
    assert set(tmp_path.rglob("*")) - before == {uploads, uploads / file}
    assert dataset.files()[file]["Name"] == name


def test_what_is_no_upload_is_refused(iceberg):
    for content, name in (
        (b"", "a.csv"),
        (b"x", ""),
        (b"x", "a\nb"),
        (b"x", b"\xff"),
        (b"x", "n" * 2000),
    ):
        iceberg.upload(content, name, status=400)
    form = iceberg.caller.post(
        f"{iceberg.path}/files?name=a.csv", files={"f": b"id\n1"}, status=400
    )
    assert "curl" in form["Error"]["Hint"]
    iceberg.process(status=400)
    iceberg.process(file := iceberg.upload([1]), Mode="upsert", status=400)
    assert [path.name for path in iceberg.staged()] == [file]


def test_an_upload_streams_to_storage_and_one_that_is_cut_off_leaves_nothing(server, iceberg):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        head = (
            f"POST {iceberg.path}/files?name=a.csv HTTP/1.1\r\nHost: localhost\r\n"
            f"Authorization: Bearer {server.admin.token}\r\nContent-Length: {2**40}\r\n\r\n"
        )
        connection.sendall(head.encode() + b"1\n" * 2**19)
        wait_until(lambda: any(path.stat().st_size > 2**19 for path in iceberg.staged()))
        assert iceberg.files() == {}
    wait_until(lambda: not iceberg.staged())
    # In chunks, and beyond what any other request may have.
    file = iceberg.upload(
        b"id,note\n" if n == 0 else b"1," + b"x" * 2**20 + b"\n" for n in range(21)
    )
    assert iceberg.process(file)["Files"][0]["Rows"] == 20


def test_orphan_deletion_leaves_waiting_files_alone_and_takes_strays(dataset):
    pending, failed = dataset.upload([1]), dataset.upload(["x"])
    dataset.process(failed, status=400)
    (dataset.folder / "_uploads/cut-off").write_text("id\n")
    age(dataset.staged(), days=30)
    (dataset.folder / "_uploads/arriving").write_text("id\n")
    dataset.caller.post(f"{dataset.path}/vacuum", {"RetainHours": 0, "Force": True})
    assert {path.name for path in dataset.staged()} == {pending, failed, "arriving"}
    dataset.process(pending)
    assert dataset.ids() == [1]


def test_erasure_names_the_uploads_that_it_has_not_searched(iceberg):
    iceberg.process(iceberg.upload([1, 2]))
    waiting = iceberg.upload([1])
    (copy,) = iceberg.caller.post(f"{iceberg.path}/erase", {"Where": "id = 1"})["Remaining"]
    assert copy["Kind"] == "upload" and copy["Name"].endswith(waiting)
    iceberg.delete(waiting)
    assert iceberg.caller.post(f"{iceberg.path}/erase", {"Where": "id = 1"})["Remaining"] == []


def test_insert_is_enough_for_ones_own_files_and_no_others(server, dataset):
    mine, theirs = (
        Dataset(server.principal(f"INSERT ON TABLE {dataset.name}"), dataset.name) for _ in "12"
    )
    own, other = mine.upload([1]), theirs.upload([2])
    assert list(mine.files()) == [own]
    mine.caller.get(f"{mine.path}/files/{other}", status=403)
    mine.delete(other, status=403)
    mine.process(other, status=403)
    mine.process(own, Mode="replace", status=403)
    mine.process(own)
    assert dataset.ids() == [1]


def test_a_file_belongs_to_its_table_and_follows_a_rename(admin, ns, iceberg):
    file = iceberg.upload([1])
    Dataset.create(admin, f"{ns}.other").process(file, status=404)
    admin.sql(f"ALTER TABLE {ns}.t RENAME TO {ns}.u")
    renamed = Dataset(admin, f"{ns}.u")
    renamed.process(file)
    assert renamed.ids() == [1]


def test_the_list_is_paged(iceberg):
    files = [iceberg.upload([n]) for n in range(3)]
    page = iceberg.caller.get(f"{iceberg.path}/files?limit=2")
    assert [each["Id"] for each in page["Files"]] == files[:0:-1]
    assert list(iceberg.files(f"before={page['NextBefore']}")) == files[:1]


def test_uploads_to_a_bucket(s3_tarn, bucket, serve):
    admin = serve(on=s3_tarn).admin
    admin.sql("CREATE DATABASE db")
    dataset = Dataset.create(admin, "db.t")
    files = dataset.upload(list(range(2_000_000))), dataset.upload(parquet([-1]), "a.parquet")
    bad = dataset.upload(["x"])
    assert dataset.process(bad, status=400)["Error"]["Problems"][0]["Field"] == "rows.csv:2"
    dataset.process(*files)
    assert s3_tarn.table("db.t").scan().to_arrow().num_rows == 2_000_001
    assert [key.rsplit("/", 1)[1] for key in bucket.keys("") if "_uploads" in key] == [bad]


def test_a_wrong_request_or_a_move_does_no_harm_to_waiting_files(admin, ns):
    dataset = Dataset.create(admin, f"{ns}.t")
    file = dataset.upload([1])
    admin.post(f"{dataset.path}/files/process", {"FileIds": [file], "Encoding": "x"}, status=400)
    assert list(dataset.files("status=pending")) == [file]
    move = {"action": "set-location", "location": f"{dataset.folder}-moved"}
    commit = {"requirements": [], "updates": [move]}
    refusal = admin.post(rest.table_path(dataset.name), commit, status=400)
    assert "files are waiting" in refusal["error"]["message"]
    dataset.process(file)
    admin.post(rest.table_path(dataset.name), commit)


def test_a_hint_names_the_field_of_the_request(admin, ns):
    dataset = Dataset.create(admin, f"{ns}.t")
    (problem,) = dataset.process(dataset.upload(["x"]), status=400)["Error"]["Problems"]
    assert "give Nulls 'x'" in problem["Message"] and "--" not in problem["Message"]
