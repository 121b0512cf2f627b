"""The face tracker's accuracy, recovery, verdicts and cost.

    python -m benchmarks.tracker MANIFEST [--clips-per-speaker N]

The lip points are compared with MediaPipe's own graph, so this needs mediapipe 0.10.18.
"""

import time
import tracemalloc
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

import cv2
import mediapipe
import numpy as np
import typer

from mcgurk.capture.media import Picture
from mcgurk.evaluation.degradations import FAULTS, HARMLESS, degrade
from mcgurk.frontends.visual.measurements import LIPS, NAMES, OUTER_EYE_CORNERS, measure_lips
from mcgurk.frontends.visual.tracker import FaceTracker
from mcgurk.frontends.visual.tracker_model import TrackerModel
from mcgurk.manifest import read_manifest
from mcgurk.models.training.tracker.corpus import pictures_of

Video = list[Picture]

ONSET, SPOILT = 4, 24  # frames before and after a degradation begins
SPEECH = slice(20, 20 + ONSET + SPOILT)


def track(pictures, model: TrackerModel):
    tracker = FaceTracker(model)
    return [tracker.track(picture.image, picture.time) for picture in pictures]


def agreement(videos: list[Video], model: TrackerModel) -> None:
    errors, correlations, qualities = [], [], []
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as reference:
        for video in videos:
            reference.reset()
            ours, theirs = [], []
            for picture, face in zip(video, track(video, model), strict=True):
                found = reference.process(picture.image).multi_face_landmarks
                qualities.append(face.quality if face else 0)
                if face and found:
                    size = np.array([picture.image.shape[1], 1j * picture.image.shape[0]])
                    points = np.array([(p.x, p.y) for p in found[0].landmark]) @ size
                    left, right = points[list(OUTER_EYE_CORNERS)]
                    errors.append(
                        np.mean(abs(face.mouth.lips @ size - points[LIPS])) / abs(right - left)
                    )
                    ours.append(face.measurements)
                    theirs.append(measure_lips(points))
            correlations.append(np.corrcoef(ours, theirs, rowvar=False).diagonal(len(NAMES)))
    print(f"lip points: {np.mean(errors):.2%} of the eye distance from MediaPipe's")
    print(f"frames of quality 0.95 or more: {np.mean(np.array(qualities) >= 0.95):.1%}")
    print("correlation within a clip:")
    for name, value in zip(NAMES, np.mean(correlations, 0), strict=True):
        print(f"  {name} {value:.2f}")


def recovery(videos: list[Video], model: TrackerModel) -> None:
    """The face goes for 10 frames or more, and comes back 60 pixels to one side."""
    delays = []
    for gap, video in zip(count(10), videos):
        images = [x.image for x in video[:3]] + [np.zeros_like(video[0].image)] * gap
        images += [np.roll(x.image, 60, 1) for x in video[3:15]]
        faces = track((Picture.of(x, i / 25) for i, x in enumerate(images)), model)[3 + gap :]
        delays.append(next((i for i, x in enumerate(faces) if x and x.quality > 0.5), np.inf))
    print(
        f"frames missed after a lost face returns: mean {np.mean(delays):.1f}, most {max(delays)}"
    )


def verdicts(videos: list[Video], model: TrackerModel) -> None:
    print("change     trusted  frames to notice  new people  problems")
    for name in FAULTS | HARMLESS:
        trusted, delays, people, problems = [], [], 0, Counter[str]()
        for seed, video in enumerate(videos):
            part = video[SPEECH]
            # Faults begin midway in half of the clips. All else is there from the start.
            onset = ONSET if name in FAULTS and seed % 2 else 0
            faces = track(degrade(part, name, seed, part[onset].time), model)[onset:]
            good = [bool(face and face.quality >= 0.5) for face in faces]
            trusted += good
            delays.append([*good, False].index(False))
            people += max((face.person for face in faces if face), default=0)
            problems.update(str(face.problem if face else "no face") for face in faces)
        delay = f"{np.median(delays):.0f}" if name in FAULTS else ""
        print(f"{name:10} {np.mean(trusted):7.1%}  {delay:>16}  {people:10}  {dict(problems)}")


def cost(video: Video, model: TrackerModel) -> None:
    """MediaPipe's graph takes turns with the tracker, so that both meet the same load."""
    for height, empty in [(360, False), (480, False), (1080, False), (480, True)]:
        tracker, seconds = FaceTracker(model), []
        with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as reference:
            for picture in video:
                scale = height / len(picture.image)
                image = cv2.resize(picture.image, None, fx=scale, fy=scale) * np.uint8(not empty)
                clock = [time.process_time()]
                tracker.track(image, picture.time)
                clock.append(time.process_time())
                reference.process(image)
                seconds.append(np.diff([*clock, time.process_time()]))
        ours, theirs = np.mean(seconds[1:], 0) * 1e3
        print(
            f"{height}p, {'nobody' if empty else 'a face'}: {ours:.2f} ms, MediaPipe {theirs:.2f}"
        )
    tracemalloc.start()
    tracker = FaceTracker(model)
    for picture in video[:10]:
        tracker.track(picture.image, picture.time)
    kept, peak = np.array(tracemalloc.get_traced_memory()) / 1e6
    tracemalloc.stop()
    print(f"memory of a stream: {kept:.2f} MB between frames, {peak:.2f} MB at most")


def main(manifest: Path, clips_per_speaker: int = 3) -> None:
    by_speaker = defaultdict(list)
    for clip in read_manifest(manifest):
        by_speaker[clip.speaker].append(clip)
    clips = [clip for own in by_speaker.values() for clip in own[:clips_per_speaker]]
    videos = [[x for x in pictures_of(clip) if isinstance(x, Picture)] for clip in clips]
    model = TrackerModel.load()
    for measure in agreement, recovery, verdicts:
        measure(videos, model)
    cost(videos[0], model)


if __name__ == "__main__":
    typer.run(main)
