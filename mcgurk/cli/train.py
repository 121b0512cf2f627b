"""mcgurk train"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from mcgurk.cli.common import show_notice
from mcgurk.errors import ModelError


def train(
    manifests: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[MANIFEST]...", help="Your clips and their transcripts."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the model goes.")] = Path("model"),
    units: Annotated[
        Literal["words", "phones"], typer.Option(help="What a classic model is made of.")
    ] = "words",
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Pronunciations, for --units phones.")
    ] = None,
    video: Annotated[bool, typer.Option(help="Learn the lips too, where clips have video.")] = True,
    data: Annotated[
        Path,
        typer.Option(metavar="DIR", envvar="MCGURK_DATA", help="The default model's corpora."),
    ] = Path("../shared/data"),
    more: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, help="More LibriSpeech or Speech Commands."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(metavar="NAME|DIR", help="Go on training this model's audio network."),
    ] = None,
    work: Annotated[
        Path, typer.Option(metavar="DIR", help="The default model's checkpoints and caches.")
    ] = Path("~/.cache/mcgurk/training"),
    effort: Annotated[
        float, typer.Option(min=0.002, help="Scales the default model's training steps.")
    ] = 1.0,
) -> None:
    """Build a classic model from manifests or, without any, rebuild the default model."""
    if out.exists() and any(out.iterdir()):
        raise ModelError(f"{out} is not empty: choose another --out, or remove it first")
    if manifests:
        from mcgurk.models.training.classic.recipe import train_classic

        for notice in train_classic(manifests, out, units=units, lexicon=lexicon, video=video):
            show_notice(notice)
    elif not (find_spec("torch") and find_spec("onnx")):
        raise ModelError("the default model's recipe needs PyTorch: pip install '.[train]'")
    else:
        from mcgurk.models.store import load_model
        from mcgurk.models.training.default.recipe import train_default

        start = load_model(start_from) if start_from else None
        train_default(data, more or [], work.expanduser(), out, effort, start)
    typer.echo(f"The model is in {out}. Use it with --model {out.absolute()}")
