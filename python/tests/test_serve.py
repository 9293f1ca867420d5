"""`minrisk serve`, on a port of the loopback address that the system chose."""

import base64
import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from common import PENGUINS

import minrisk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = pd.read_csv(PENGUINS).drop(columns="species")
RECORDS = json.loads(FRAME.to_json(orient="records"))
LIMIT = 16 << 20


class Server:
    def __init__(self, process, model):
        self.process, self.model = process, model
        self.address = "127.0.0.1", int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stderr.readline())[1])

    def ask(self, body=None, query="", method="POST", path="/predict"):
        """The status and the JSON of the response, whose headers are kept."""
        with contextlib.closing(http.client.HTTPConnection(*self.address, timeout=60)) as connection:
            connection.request(method, f"{path}?{query}", json.dumps(body) if isinstance(body, (dict, list)) else body)
            response = connection.getresponse()
            self.headers = response.headers
            return response.status, json.loads(response.read())

    def begun(self, start):
        """A connection on which only this has been sent."""
        connection = socket.create_connection(self.address, timeout=60)
        connection.sendall(start)
        return connection


@contextlib.contextmanager
def served(model, folder, *flags):
    model.save(folder / "served.minrisk")
    line = [sys.executable, "-m", "minrisk", "serve", "served.minrisk", "--port", "0", *flags]
    with subprocess.Popen(line, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, model)
        finally:
            process.kill()


def head(length, *more):
    return "\r\n".join(
        ["POST /predict HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *more, "", ""]
    ).encode()


def rest(connection):
    with connection, connection.makefile("rb") as received:
        return received.read()


@pytest.fixture(scope="module")
def model():
    return minrisk.fit(PENGUINS, "species", model="lda").model


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    with served(model, tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.mark.parametrize(
    ("query", "keywords"),
    [
        ("proba=true", {"proba": True}),
        ("proba=false&carry=year&carry=island", {"carry": ["year", "island"]}),
        ("coverage=0.9&explain=2", {"coverage": 0.9, "explain": 2}),
        ("proba&priors=Gentoo%3D0.9", {"proba": True, "priors": {"Gentoo": 0.9}}),
    ],
)
def test_it_gives_the_answers_of_predict(server, query, keywords):
    expected = [pytest.approx(row) for row in server.model.predict(FRAME, **keywords).to_dict("records")]
    assert server.ask(RECORDS, query) == (200, expected)
    assert server.ask(RECORDS[:5], query) == (200, expected[:5])
    assert [server.ask(record, query) for record in RECORDS[:5]] == [(200, row) for row in expected[:5]]
    assert server.ask([], query) == (200, [])


def test_carried_fields_keep_their_types_and_others_are_passed_over(server):
    carried = {"id": 2**63 + 1, "flag": True, "note": 'a "b"\n', "user.name": None}
    record = RECORDS[0] | carried | {"tags": [1, {"a": []}], "user": {"name": None}}
    del record["user.name"]
    assert server.ask(record, "&".join(f"carry={name}" for name in carried)) == (
        200,
        carried | {"prediction": "Adelie"},
    )


@pytest.mark.parametrize(
    ("body", "query", "status", "field", "words"),
    [
        ("", "", 400, None, "not the JSON"),
        ("[1]", "", 400, None, "expected an object"),
        (b'{"island": "\xff"}', "", 400, "island", "not the JSON"),
        ('{"year": 20o7}', "", 400, None, "line 1 column 12"),
        ('{"year": NaN}', "", 400, "year", "line 1"),
        ('{"a":' + "[" * 100_000, "", 400, None, "not the JSON"),
        (json.dumps(RECORDS[0]) + "x", "", 400, None, "trailing"),
        ('{"year": 1, "year": 2}', "", 422, "year", "twice"),
        ({}, "", 422, "island", "absent"),
        (RECORDS[0] | {"year": [2007]}, "", 422, "year", "single value"),
        (
            [RECORDS[0], RECORDS[1] | {"year": "soon"}],
            "",
            422,
            "year",
            "record 2, field 'year': 'soon' is not a number",
        ),
        (RECORDS[0] | {"island": "Atlantis"}, "", 422, "island", "'Biscoe', 'Dream', 'Torgersen'"),
        (RECORDS[0], "carry=id", 422, "id", "absent"),
        (RECORDS[0] | {"prediction": 1}, "carry=prediction", 422, "prediction", "already"),
        (RECORDS[0], "proba=maybe", 400, "proba", "true or false"),
        (RECORDS[0], "explain=0", 400, "explain", "zero"),
        (RECORDS[0], "coverage=2", 422, None, "between 0 and 1"),
        (RECORDS[0], "costs=costs.csv", 400, "costs", "no query parameter"),
        (RECORDS[0], "output=answers.csv", 400, "output", "no query parameter"),
        (RECORDS[:1] * 10_001, "", 413, None, "10000 records"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_fault(server, body, query, status, field, words):
    found_status, found = server.ask(body, query)
    assert (found_status, found["field"]) == (status, field)
    assert words in found["error"]
    assert server.ask(RECORDS[0]) == (200, {"prediction": "Adelie"})


def test_warnings_go_into_a_header_as_text(server):
    assert server.ask(RECORDS[0] | {"island": "Île\r\nSet-Cookie: a"}, "unseen=true") == (200, {"prediction": "Adelie"})
    assert "Set-Cookie" not in server.headers
    assert "'Île" in json.loads(server.headers["Minrisk-Warnings"])[0]


def test_a_body_past_the_limit_is_refused_however_it_comes(server):
    record = json.dumps(RECORDS[0]).encode()
    assert server.ask(record.ljust(LIMIT))[0] == 200
    assert server.ask(record.ljust(LIMIT + 1))[0] == 413
    assert server.ask(iter([record, b" " * LIMIT, b" " * LIMIT]))[0] == 413
    with server.begun(head(10**12)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_it_describes_itself(server):
    assert server.ask(method="GET", path="/health") == (200, {"status": "ok"})
    assert [server.ask(method="GET")[0], server.headers["Allow"], server.ask("{}", path="/other")[0]] == [
        405,
        "POST",
        404,
    ]
    document = server.ask(method="GET", path="/openapi.json")[1]
    record, operation = document["components"]["schemas"]["Record"], document["paths"]["/predict"]["post"]
    assert record["required"] == list(FRAME)
    assert record["properties"]["sex"]["enum"] == ["female", "male", None]
    assert record["properties"]["year"]["type"] == ["number", "null"]
    assert {parameter["name"] for parameter in operation["parameters"]} >= {"proba", "coverage", "explain", "unseen"}
    assert str(LIMIT) in operation["responses"]["413"]["description"]


def test_slow_clients_time_out_and_hold_up_nobody(model, tmp_path):
    with served(model, tmp_path, "--timeout", "1", "--threads", "1") as server:
        silent, in_head, in_body = map(server.begun, [b"", b"POST /pre", head(100) + b"{"])
        assert server.ask(RECORDS[0])[0] == 200
        assert rest(in_body).startswith(b"HTTP/1.1 408")
        assert [rest(silent), rest(in_head)] == [b"", b""]
        # One that never reads its answer cannot keep the server from stopping.
        body = json.dumps(RECORDS[0] | {"id": "x" * (LIMIT - 1000)}).encode()
        with server.begun(head(len(body)).replace(b"/predict", b"/predict?carry=id") + body) as deaf:
            assert deaf.recv(12) == b"HTTP/1.1 200"
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(60) == 0


def test_sigterm_finishes_the_requests_under_way(model, tmp_path):
    with served(model, tmp_path, "--timeout", "600") as server:
        body = json.dumps(RECORDS[0]).encode()
        idle, under_way = server.begun(b""), server.begun(head(len(body), "Expect: 100-continue"))
        assert under_way.recv(100).startswith(b"HTTP/1.1 100")
        server.process.send_signal(signal.SIGTERM)
        assert "Stopping" in server.process.stderr.readline()
        under_way.sendall(body)
        assert rest(under_way).endswith(b'{"prediction":"Adelie"}')
        assert server.process.wait(60) == 0
        assert rest(idle) == b""


def test_pictures_come_as_bytes_and_never_by_their_path(photos, tmp_path):
    model, path = minrisk.fit(photos, model="logistic").model, next(photos.glob("dark/*"))
    encoded, (name,) = base64.b64encode(path.read_bytes()).decode(), model.columns
    expected = {key: pytest.approx(values[0]) for key, values in model.predict({name: [path]}, proba=True).items()}
    with served(model, tmp_path) as server:
        for value in encoded, f"data:image/png;base64,{encoded}":
            assert server.ask({name: value}, "proba=true") == (200, expected)
        # The last is valid base64, and the name of a picture in the server's folder.
        (tmp_path / "AAAA").write_bytes(path.read_bytes())
        for value in str(path), path.as_uri(), f"http://127.0.0.1:{server.address[1]}/health", 7, "AAAA":
            for body in {name: value}, [{name: encoded}, {name: value}]:
                status, found = server.ask(body)
                assert (status, found["field"]) == (422, name)
                assert "/" not in found["error"]


def test_a_model_of_text_files_takes_a_path_for_a_text(tmp_path):
    for at, word in enumerate(["splendid", "dreadful"] * 15):
        (tmp_path / "texts" / word).mkdir(parents=True, exist_ok=True)
        (tmp_path / "texts" / word / f"{at}.txt").write_text(f"week {at} was {word} on the whole")
    model = minrisk.fit(tmp_path / "texts", model="logistic").model
    with served(model, tmp_path) as server:

        def chance(text):
            return server.ask({model.columns[0]: text}, "proba=true")[1]["p_splendid"]

        answers = []
        for word in "splendid", "dreadful":
            (tmp_path / "a.txt").write_text(f"it was {word}")
            answers.append([chance(f"it was {word}"), chance("a.txt"), chance(str(tmp_path / "a.txt"))])
        assert np.sign(np.subtract(*answers)).tolist() == [1, 0, 0]
