"""After the fit, beside LightGBM: explanations, one record from Python, and a server under load.

usage: serving.py DATA [explain|record|serve|soak]... [--seconds N]

DATA is the folder of public data sets. Every server listens on a port of the loopback address that the system chose.
"""

import argparse
import contextlib
import functools
import json
import os
import re
import selectors
import socket
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import pandas as pd
import psutil

import minrisk

COMMAND = [sys.executable, "-m", "minrisk"]
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CONNECTIONS = 16
# The memory is flat if it grows by no more than this share after the first quarter of the run.
MOST_GROWTH = 0.1


class Request(NamedTuple):
    """Its bytes, the status that it must get, and the body if that is known."""

    sent: bytes
    status: int = 200
    answer: bytes | None = None


@functools.cache
def table(data: Path, name: str) -> pd.DataFrame:
    """One of the suite, whose target is its last column."""
    return pd.read_csv(data / f"suite/{name}.csv.gz", keep_default_na=False, na_values=[""])


def encoded(frame: pd.DataFrame) -> tuple[Any, dict[str, dict[str, int]]]:
    """The inputs as numbers, and the code of each category."""
    inputs = frame.iloc[:, :-1]
    texts = inputs.select_dtypes(exclude="number")
    codes = {name: {level: at for at, level in enumerate(texts[name].dropna().unique())} for name in texts}
    return inputs.assign(**{name: inputs[name].map(own) for name, own in codes.items()}).to_numpy(float), codes


def booster(frame: pd.DataFrame, trees: int = 100, **settings: Any) -> lightgbm.Booster:
    """LightGBM for a table of numbers, with its defaults."""
    X, codes = encoded(frame)
    rows = lightgbm.Dataset(X, frame.iloc[:, -1], categorical_feature=[frame.columns.get_loc(name) for name in codes])
    return lightgbm.train({"verbose": -1, **settings}, rows, trees)


@functools.cache
def default_model(data: Path) -> minrisk.Model:
    """What a user gets for `ames`."""
    return minrisk.fit(table(data, "ames"), "last").model


def records(data: Path) -> list[dict[str, Any]]:
    """The raw rows of `ames`, without their prices."""
    return json.loads(table(data, "ames").iloc[:, :-1].to_json(orient="records"))


def best(job: Callable[[], object], repeat: int = 3) -> float:
    """The shortest of some runs, in seconds."""
    return min(timeit.repeat(job, number=1, repeat=repeat))


def size_of_trees(model: minrisk.Model) -> tuple[int, int]:
    """The number of trees and of leaves, from the header of the model's file."""
    file = model._fitted.to_bytes()
    members = json.loads(file[28 : 28 + int.from_bytes(file[12:20], "little")])["fitted"]["members"]
    trees, leaves = ([one["predictor"]["ensemble"][key]["count"] for one in members] for key in ("roots", "rows"))
    return sum(trees), sum(leaves)


def explain(data: Path, _seconds: float) -> bool:
    """10,000 rows of boosted trees. LightGBM gets as many trees, of as many leaves."""
    print("| Table | Trees | Leaves | minrisk | LightGBM | Ratio |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name in "ames", "king_county":
        frame = table(data, name)
        model = minrisk.fit(frame, "last", model="boosting").model
        trees, leaves = size_of_trees(model)
        theirs = booster(frame, trees, num_leaves=max(2, round(leaves / trees)), learning_rate=0.03)
        rows = np.arange(10_000) % len(frame)
        taken = best(functools.partial(model.predict, frame.iloc[rows], explain=3))
        peer = best(functools.partial(theirs.predict, encoded(frame)[0][rows], pred_contrib=True), repeat=1)
        ratios.append(peer / taken)
        print(f"| {name} | {trees:,} | {leaves:,} | {taken:.2f} s | {peer:.2f} s | {ratios[-1]:.1f}× |", flush=True)
    return min(ratios) >= 1


def record(data: Path, _seconds: float) -> bool:
    """A raw dict for the default model, and an encoded row for LightGBM's default of 100 trees."""
    model, theirs, X = default_model(data), booster(table(data, "ames")), encoded(table(data, "ames"))[0]
    calls = {
        f"minrisk ({model.name}), a raw dict": (model.predict, records(data)),
        "LightGBM, an encoded row": (theirs.predict, X[:, None]),
        "LightGBM, an encoded row, `num_threads=1`": (functools.partial(theirs.predict, num_threads=1), X[:, None]),
    }
    print("| From Python | One row |\n|---|--:|")
    taken = [best(lambda call=call, rows=rows: list(map(call, rows)), 5) / len(X) for call, rows in calls.values()]
    for name, seconds in zip(calls, taken, strict=True):
        print(f"| {name} | {seconds * 1e6:.0f} µs |")
    return taken[0] <= taken[1]


def fastapi_app() -> Any:
    """LightGBM behind FastAPI, at its quickest: no validation, and no hop to another thread."""
    import fastapi

    folder, app = Path(os.environ["SERVED"]), fastapi.FastAPI()
    theirs, codes = lightgbm.Booster(model_file=folder / "lightgbm.txt"), json.loads((folder / "codes").read_text())

    @app.post("/predict")
    async def predict(request: fastapi.Request) -> fastapi.Response:
        given = await request.json()
        row = [given[name] if own is None else own.get(given[name]) for name, own in codes.items()]
        return fastapi.responses.JSONResponse({"prediction": theirs.predict(np.array([row], float), num_threads=1)[0]})

    return app


@contextlib.contextmanager
def started(line: list[str], folder: str, ready: str, times: int = 1) -> Iterator[tuple[int, psutil.Process]]:
    """A server's port and its process, once it has said so many times that it is ready."""
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | {"SERVED": folder}) as process:
        try:
            said = ""
            while said.count(ready) < times or not (port := re.search(r"http://127\.0\.0\.1:(\d+)", said)):
                said += process.stderr.readline() or sys.exit(f"the server has ended: {said}")
            yield int(port[1]), psutil.Process(process.pid)
        finally:
            process.terminate()


@contextlib.contextmanager
def minrisk_server(data: Path) -> Iterator[tuple[int, psutil.Process]]:
    """`minrisk serve` with the default model."""
    with tempfile.TemporaryDirectory() as folder:
        default_model(data).save(f"{folder}/ames.minrisk")
        with started([*COMMAND, "serve", f"{folder}/ames.minrisk", "--port", "0"], folder, "Listening") as server:
            yield server


@contextlib.contextmanager
def fastapi_server(data: Path) -> Iterator[tuple[int, psutil.Process]]:
    """Uvicorn, with a worker for each core."""
    frame = table(data, "ames")
    with tempfile.TemporaryDirectory() as folder:
        booster(frame).save_model(f"{folder}/lightgbm.txt")
        Path(folder, "codes").write_text(json.dumps(dict.fromkeys(frame.columns[:-1]) | encoded(frame)[1]))
        line = [
            sys.executable,
            "-m",
            "uvicorn",
            "serving:fastapi_app",
            "--factory",
            "--app-dir",
            str(Path(__file__).parent),
        ]
        line += ["--host", "127.0.0.1", "--port", "0", "--workers", str(CORES), "--no-access-log"]
        with started(line, folder, "startup complete", CORES) as server:
            yield server


def posted(body: Any, query: str = "") -> bytes:
    """The bytes of a request."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return f"POST /predict{query} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def response(connection: socket.socket) -> tuple[int, bytes]:
    """The status and the body. The status is 0 if the connection ends first."""
    received = b""
    while part := connection.recv(1 << 16):
        received += part
        head, gap, body = received.partition(b"\r\n\r\n")
        if gap and len(body) == int(head.partition(b"content-length: ")[2].partition(b"\r")[0]):
            return int(head[9:12]), body
    return 0, b""


def load(port: int, requests: list[Request], seconds: float) -> tuple[int, int]:
    """Keeps one request under way on each connection. Returns how many were answered as they should be, and not."""
    selector, right, wrong, end = selectors.DefaultSelector(), 0, 0, time.perf_counter() + seconds
    under_way, sent = {}, 0

    def send(connection: socket.socket) -> None:
        nonlocal sent
        under_way[connection], sent = requests[sent % len(requests)], sent + 1
        connection.sendall(under_way[connection].sent)

    with contextlib.ExitStack() as stack:
        for _ in range(CONNECTIONS):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ)
            send(connection)
        while under_way:
            for key, _ in selector.select():
                expected, (status, body) = under_way.pop(key.fileobj), response(key.fileobj)
                is_right = status == expected.status and expected.answer in (None, body)
                right, wrong = right + is_right, wrong + (not is_right)
                if status and time.perf_counter() < end:
                    send(key.fileobj)
                else:
                    selector.unregister(key.fileobj)
    return right, wrong


def serve(data: Path, seconds: float) -> bool:
    """Single raw records. The client shares the cores with each server."""
    requests, rates = [Request(posted(one)) for one in records(data)], []
    print("| Server | Rows a second |\n|---|--:|")
    for name, server in {"`minrisk serve`": minrisk_server, "LightGBM behind FastAPI": fastapi_server}.items():
        with server(data) as (port, _):
            load(port, requests, 1)
            right, wrong = load(port, requests, seconds / 6)
        rates.append(0 if wrong else right / (seconds / 6))
        print(f"| {name} | {rates[-1]:,.0f} |", flush=True)
    return rates[0] >= 5 * rates[1] > 0


def soak(data: Path, seconds: float) -> bool:
    """Good requests, each of which must get its own answer, among bad ones and beside clients that stall or hang up."""
    rows, model, requests = records(data)[:500], default_model(data), []
    name, category = model.columns[2], next(iter(encoded(table(data, "ames"))[1]))
    for at, row in enumerate(rows):
        bad = [
            Request(posted(json.dumps(row).encode()[: at + 1]), 400),
            Request(posted(row | {category: f"unknown {at}"}), 422),
            Request(posted(row | {name: {"a": at}}), 422),
            Request(posted(row, f"?nonsense={at}"), 400),
            Request(posted(rows[at : at + 20], f"?coverage=0.{500 + at % 400}")),
        ]
        answer = f'{{"prediction":{model.predict(row)!r}}}'.replace(".0}", "}").encode()
        requests += [Request(posted(row), 200, answer), bad[at % len(bad)]]
    requests.append(Request(posted(b" " * (17 << 20)), 413))
    steps, counts, sizes = 12, np.zeros(2, int), []
    with minrisk_server(data) as (port, process), contextlib.ExitStack() as stalled:
        for _ in range(steps):
            for cut in 10, 100:
                stalled.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(requests[0].sent[:cut])
                with socket.create_connection(("127.0.0.1", port)) as hasty:
                    hasty.sendall(requests[0].sent[:cut])
            counts += load(port, requests, seconds / steps)
            sizes.append(process.memory_info().rss / 1e6)
    print(f"{counts.sum():,} requests in {seconds:.0f} s, of which {counts[1]} were lost or wrongly answered.")
    print(f"Memory in MB: {', '.join(f'{size:.1f}' for size in sizes)}")
    return counts[1] == 0 and max(sizes[steps // 4 :]) <= (1 + MOST_GROWTH) * sizes[steps // 4 - 1]


def main() -> str | None:
    """Returns what fell short, if anything did."""
    parts = {part.__name__: part for part in (explain, record, serve, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}")
    parser.add_argument("--seconds", type=float, default=60, help="of the soak; each server is raced for a sixth of it")
    flags, short = parser.parse_args(), []
    warnings.simplefilter("ignore")
    for name in flags.parts or parts:
        short += [] if parts[name](flags.data, flags.seconds) else [name]
        print()
    return f"short: {'; '.join(short)}" if short else None


if __name__ == "__main__":
    sys.exit(main())
