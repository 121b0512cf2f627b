"""mcgurk demo"""

import os
import socket
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from mcgurk.cli.common import GrammarOption, ModelOption, ProfileOption, RejectOption, show_notice
from mcgurk.errors import McGurkError

if TYPE_CHECKING:
    from mcgurk.service.protocol import ServerMessage


def demo(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Without it: 8000, or else a free one."),
    ] = None,
    grammar: GrammarOption = None,
    model: ModelOption = "default",
    profile: ProfileOption = None,
    reject: RejectOption = True,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Serve the web page and open it. The terminal shows the recognition of a sample."""
    from mcgurk.options import Options
    from mcgurk.service.server import run
    from mcgurk.service.settings import Settings

    settings = Settings(
        port=_usual_port() if port is None else port,
        model=model,
        grammar=grammar,
        profile=profile,
        options=Options(reject=reject),
        log_level="error",
    )
    typer.echo("Starting. The first run takes longer, while it compiles the search.")
    run(settings, on_listening=partial(_welcome, browser=browser))


def _usual_port() -> int:
    from mcgurk.service.protocol import DEFAULT_PORT

    try:
        socket.create_server(("127.0.0.1", DEFAULT_PORT)).close()
    except OSError:
        return 0
    return DEFAULT_PORT


def _welcome(url: str, browser: bool) -> None:
    import webbrowser

    from rich.console import Console

    from mcgurk.cli.display import result_line
    from mcgurk.events import Final, Rejected

    console = Console(highlight=False, markup=False, soft_wrap=True)
    address = f"{url.replace('http', 'ws', 1)}/v1/stream"
    console.print(f"\nSending the sample, a synthetic voice and face, to {address}:")
    try:
        for event in _recognise_sample(address):
            if isinstance(event, Final | Rejected):
                console.print(" ", result_line(event))
    except McGurkError as error:
        show_notice(f"the sample was not recognised: {error}")
    console.print(f"\nTry your own voice and lips at {url}  (Ctrl-C stops)", style="bold")
    # With no screen, `webbrowser` would take over the terminal with a text browser.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if browser and has_screen:
        webbrowser.open(url)


def _recognise_sample(address: str) -> Iterator["ServerMessage"]:
    import cv2
    import numpy as np

    from mcgurk import sample
    from mcgurk.capture.media import Sound, read_media
    from mcgurk.features import SAMPLE_RATE
    from mcgurk.service.client import AudioFormat, Start, Stop, connect

    audio = AudioFormat(sample_rate=SAMPLE_RATE, encoding="f32le")
    with connect(address, Start(audio=audio, grammar=sample.GRAMMAR.read_text())) as stream:
        for chunk in read_media(sample.VIDEO):
            if isinstance(chunk, Sound):
                stream.send_audio(np.ascontiguousarray(chunk.samples), chunk.time)
            else:
                jpeg = cv2.imencode(".jpg", cv2.cvtColor(chunk.image, cv2.COLOR_RGB2BGR))[1]
                stream.send_frame(jpeg.tobytes(), chunk.time)
        stream.send(Stop())
        yield from stream
