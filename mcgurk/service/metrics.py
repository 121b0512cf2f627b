"""Prometheus metrics, summed over the workers."""

import os

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)

from mcgurk.service.workers import METRICS_FOLDER

ACTIVE = Gauge("mcgurk_streams_active", "Open streams and uploads.", multiprocess_mode="livesum")
STREAMS = Counter("mcgurk_streams", "Admitted streams and uploads.", ["endpoint"])
RESULTS = Counter("mcgurk_results", "Utterances, as final or rejected.", ["type"])
ERRORS = Counter("mcgurk_errors", "Errors and refusals sent to clients.", ["code"])
AUDIO_SECONDS = Counter("mcgurk_audio_seconds", "Sound received over sockets.")
FRAMES = Counter("mcgurk_frames", "Pictures, as used, skipped, thinned or shed.", ["outcome"])
CPU_SECONDS = Counter("mcgurk_recognition_cpu_seconds", "CPU time of decoding and recognition.")
DELAY = Histogram(
    "mcgurk_processing_delay_seconds",
    "From a message's arrival to its results, in real-time streams.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5),
)


def render() -> bytes:
    if METRICS_FOLDER not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return generate_latest(registry)
