"""The server as a process: its command, its signals, its log and its workers."""

import json
import shutil
import socket
import ssl
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import pytest

from benchmarks.harness import log_entries, pcm, running_server
from mcgurk import sample
from mcgurk.service.client import AudioFormat, Start, Stop, connect
from mcgurk.service.protocol import ServiceError
from mcgurk.service.server import run
from mcgurk.service.settings import Settings
from tests.service import wire

TOKEN = "a-secret-token"


def eventually(condition):
    deadline = time.monotonic() + wire.PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_sigterm_flushes_and_the_log_keeps_no_secret(command, http):
    variables = {"MCGURK_TOKEN": TOKEN, "MCGURK_GRAMMAR": str(sample.GRAMMAR)}
    with running_server(**variables) as server:
        assert http.get(f"{server.url}/metrics?token={TOKEN}").status_code == 401
        with wire.dial(server.socket(f"/vosk?token={TOKEN}")) as old:
            wire.send(old, {"eof": 1})
            assert wire.until_closed(old) == [{"text": ""}]
        # The sound waits for video that never comes, so its final is still pending.
        with wire.started(server, token=TOKEN, video_wait=5, endpoint_delay=5) as stream:
            wire.send(stream, *wire.audio(pcm(command)), {"type": "configure"})
            before = [wire.receive(stream)]
            while before[-1]["type"] != "configured":
                before.append(wire.receive(stream))
            server.process.terminate()
            events = wire.until_closed(stream)
        assert (wire.finals(before), wire.finals(events)) == ([], [sample.SENTENCES[0]])
        assert (events[-1]["code"], stream.close_code) == ("shutting_down", 1001)
        assert server.process.wait(wire.PATIENCE) == 0
        log = server.log.read_text()
    assert "stream ended" in [json.loads(line)["event"] for line in log.splitlines()]
    assert TOKEN not in log
    assert "twelve" not in log


def test_workers_share_limits_and_metrics_and_are_replaced():
    with running_server("--max-streams", 3, workers=2) as server, ExitStack() as streams:
        family = {process.pid: process for process in server.family()}
        first, second = (family[entry["pid"]] for entry in log_entries(server.log, "ready"))
        for stopped, count in ((first, 2), (second, 1)):
            stopped.suspend()  # so that the other one takes these
            for _ in range(count):
                streams.enter_context(wire.started(server))
            stopped.resume()
        assert wire.converse(server, [])[0]["code"] == "overloaded"
        assert server.metric("mcgurk_streams_active") == 3

        second.kill()
        eventually(lambda: len(log_entries(server.log, "ready")) == 3)
        assert server.metric("mcgurk_streams_active") == 1
        assert wire.converse(server, [])[0]["type"] == "ready"
        assert server.metric("mcgurk_streams_total") == 4

        survivors = server.family()
        server.process.terminate()
        assert server.process.wait(wire.PATIENCE) == 0
        eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in survivors))


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls(serve, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", cert, "-keyout", key], check=True)
    url, trust = serve(tls_cert=cert, tls_key=key).socket(), ssl.create_default_context(cafile=cert)
    with connect(url, Start(audio=AudioFormat(sample_rate=8000)), ssl=trust) as stream:
        stream.send(Stop())
        assert [event.type for event in stream] == ["done"]


def test_a_missing_certificate_is_named(tmp_path):
    with pytest.raises(ServiceError, match="--tls-cert"):
        run(Settings(port=0, tls_cert=tmp_path / "none.pem"))


def test_a_busy_port_is_named():
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(ServiceError, match="--port"),
    ):
        run(Settings(port=busy.getsockname()[1]))


def test_workers_take_streams_in_turn():
    with running_server(workers=2) as server, ExitStack() as streams:
        for _ in range(12):
            streams.enter_context(wire.started(server))
        streams.close()
        eventually(lambda: len(log_entries(server.log, "stream ended")) == 12)
        shares = Counter(entry["pid"] for entry in log_entries(server.log, "stream ended"))
    assert len(shares) == 2 and min(shares.values()) >= 4
