import pytest

from mcgurk.service.strain import TARGET, Strain


def run(strain, load, start):
    """Ten seconds of streams that take `load` of a thread, a third less on half of the pictures."""
    for tick in range(1000):
        busy = min(load * (1 - strain.share / 3), 1)
        strain.note(busy / 100, start + tick / 100)
    return busy


def test_a_worker_with_time_to_spare_passes_over_nothing():
    strain = Strain(1)
    run(strain, 0.55, start=100)
    assert strain.share == 0


def test_it_passes_over_only_as_much_as_it_must_and_recovers():
    strain = Strain(1)
    assert run(strain, 0.75, start=100) == pytest.approx(TARGET, abs=0.01)
    run(strain, 3, start=110)
    assert strain.share == 1
    run(strain, 0.3, start=120)
    assert strain.share == 0
