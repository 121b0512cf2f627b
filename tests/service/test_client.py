import asyncio
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import pcm
from mcgurk import sample
from mcgurk.service.client import (
    AudioFormat,
    Configure,
    ServiceError,
    Start,
    Stop,
    connect,
    connect_async,
)

ROOT = Path(__file__).parents[2]
AUDIO = AudioFormat(sample_rate=16_000)
PHRASES = ["Open gate 12", "Start conveyor 3", "Set the speed to 45", "Stop all machines"]
NODE = ["node", "--experimental-websocket"]
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def output(*command):
    return subprocess.check_output(command, cwd=ROOT, text=True, timeout=300)


def test_it_loads_none_of_the_recognition_stack():
    modules = output(sys.executable, "-c", "import mcgurk.service.client, sys; print(*sys.modules)")
    assert not {"numpy", "numba", "cv2", "av", "onnxruntime", "fastapi"} & set(modules.split())


def test_blocking_with_the_token_from_the_environment(serve, command, monkeypatch):
    monkeypatch.setenv("MCGURK_TOKEN", "sesame")
    with connect(
        serve(token="sesame").socket(), Start(audio=AUDIO, phrases=["unmutify"])
    ) as stream:
        assert "unmutify" in stream.notices[0]
        assert stream.receive(timeout=0) is None
        stream.send(Configure(phrases=PHRASES))
        stream.send_audio(np.frombuffer(pcm(command), np.int16))
        stream.send(Stop())
        events = [event for event in stream if event.type != "partial"]
    assert [event.type for event in events] == ["configured", "final", "done"]
    assert events[1].phrase == PHRASES[0]


def test_unencrypted_sound_goes_through_no_proxy(server, monkeypatch):
    async def scenario():
        async with connect_async(server.socket(), Start(audio=AUDIO)) as stream:
            await stream.send(Stop())
            return (await stream.receive()).type

    with socket.socket() as refusing_proxy:
        refusing_proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{refusing_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert asyncio.run(scenario()) == "done"
        with connect(server.socket(), Start(audio=AUDIO)) as stream:
            stream.send(Stop())
            assert stream.receive().type == "done"


def test_samples_of_the_wrong_type_are_refused(server):
    with connect(server.socket(), Start(audio=AUDIO)) as stream, pytest.raises(ValueError):
        stream.send_audio(np.zeros(160))


def test_a_fatal_error_is_raised(server):
    async def scenario():
        async with connect_async(server.socket(), Start(audio=AUDIO)) as stream:
            await stream.send_audio(sample.VIDEO.read_bytes()[:1000])
            await stream.receive()

    with pytest.raises(ServiceError, match="WebM") as caught:
        asyncio.run(scenario())
    assert caught.value.code == "bad_media"


def test_no_server_is_a_service_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{unused.getsockname()[1]}/v1/stream"
        with pytest.raises(ServiceError, match="cannot reach"), connect(url, Start(audio=AUDIO)):
            pass


def test_the_blocking_example(server, wav_file):
    lines = output(sys.executable, "examples/blocking.py", wav_file, server.socket()).splitlines()
    assert [line.split(": ")[1].split(" (")[0] for line in lines] == PHRASES


def test_the_asyncio_example(server):
    lines = output(sys.executable, "examples/sound_and_lips.py", server.socket()).splitlines()
    assert [line.split(" [")[0] for line in lines if line[0] != " "] == list(sample.SENTENCES)


@needs_node
def test_the_javascript_example(server, wav_file):
    assert output(*NODE, "examples/node.mjs", wav_file, server.socket()).splitlines() == PHRASES


@needs_node
def test_javascript_replies_and_errors(server):
    script = """
        import { connect } from "./mcgurk/service/client.js";
        const [url, audio] = [process.argv[1], { sample_rate: 16000 }];
        await connect(url, { audio, phrases: [] }).catch((error) => console.log(error.code));
        const stream = await connect(url, { audio });
        const bad = stream.configure({ grammar: "#JSGF V1.0;\\npublic <a> = (;" });
        const good = stream.configure({ phrases: ["unmutify"] });
        await bad.catch((error) => console.log(error.line));
        console.log((await good).length);
        stream.sendAudio(new Float32Array(1600));
        await stream.stop();
        await stream.configure({}).catch((error) => console.log(error.code));
    """
    lines = output(*NODE, "--input-type=module", "-e", script, server.socket()).split()
    assert lines == ["bad_grammar", "2", "1", "disconnected"]
