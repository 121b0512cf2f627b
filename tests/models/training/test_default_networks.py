import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from mcgurk import load_model, sample  # noqa: E402
from mcgurk.capture.media import read_samples  # noqa: E402
from mcgurk.decoder.confidence import probability  # noqa: E402
from mcgurk.frontends.audio.network import AudioNetwork  # noqa: E402
from mcgurk.models.training.default import networks  # noqa: E402
from mcgurk.models.training.default.audio import network_input  # noqa: E402
from mcgurk.models.training.default.export import export  # noqa: E402
from mcgurk.models.training.default.inventory import context_free_states  # noqa: E402
from mcgurk.models.training.default.odds import fit_odds  # noqa: E402
from mcgurk.models.training.default.restore import restore  # noqa: E402
from mcgurk.models.training.default.uncertainty import fit_variance_head  # noqa: E402


def test_taps_have_the_gradient_of_a_convolution():
    torch.manual_seed(0)
    rows, weight, bias = (torch.randn(s, requires_grad=True) for s in ((12, 3), (4, 9), (4,)))
    padded = torch.nn.functional.pad(rows.T, (4, 0))
    expected = torch.conv1d(padded, weight.view(4, 3, 3).transpose(1, 2), bias, dilation=2).T
    found = networks.Taps.apply(rows, weight, bias, 2)
    torch.testing.assert_close(found, expected)
    gradients = (
        torch.autograd.grad(y.square().sum(), (rows, weight, bias)) for y in (found, expected)
    )
    torch.testing.assert_close(*gradients)


def test_the_streaming_export_matches_the_trained_network():
    torch.manual_seed(0)
    encoder = networks.audio_classifier(64, torch.arange(5)).encoder
    loudness = np.repeat([0.1, 0.01] * 15, 1280)  # steady sound would let the network rest
    samples = np.random.default_rng(0).normal(0, loudness).astype("f4")
    inputs = torch.from_numpy(network_input(samples))[None]
    head = fit_variance_head(encoder, lambda: (inputs, inputs + 0.5), batches=1)
    frontend = AudioNetwork(export(encoder, head, (12, 64, 2)))
    blocks = [frontend.process(block) for block in samples.reshape(30, -1)]
    with torch.no_grad():
        mean, hidden = encoder(inputs)
        variance = head(hidden).exp().flatten()
    np.testing.assert_allclose(np.vstack([b.mean for b in blocks]), mean[0], atol=0.08)
    np.testing.assert_allclose(np.hstack([b.variance[:, 0] for b in blocks]), variance, rtol=0.15)


def test_a_restored_network_scores_as_the_shipped_one():
    model = load_model()
    classifier = networks.audio_classifier(
        64, torch.from_numpy(context_free_states(model.hmm.units))
    )
    restore(classifier, model.audio.parameters, model.hmm.audio, model.hmm.log_prior)
    samples = read_samples(sample.VIDEO)[8_000 : 8_000 + 20 * 1280]
    frontend = model.audio_frontend()
    shipped = np.vstack([frontend.process(block).mean for block in samples.reshape(20, -1)])
    with torch.no_grad():
        features = classifier.encoder(torch.from_numpy(network_input(samples))[None])[0][0]
        means = classifier.states.means()
    assert np.std(features.numpy() - shipped) < 0.1 * shipped.std()
    np.testing.assert_allclose(means, model.hmm.audio.mixtures.means[:, 0], atol=1e-5)


def test_hidden_units_learn_what_no_line_can():
    evidence = np.c_[np.ones(600), np.random.default_rng(0).normal(5, 3, (600, 2))]
    truths = ((evidence[:, 1] > 5) ^ (evidence[:, 2] > 5)).tolist()

    def accuracy(units):
        weights, hidden = fit_odds(evidence, truths, units=units)
        return np.mean(
            [
                (probability(weights, e, hidden) > 0.5) == t
                for e, t in zip(evidence, truths, strict=True)
            ]
        )

    assert accuracy(0) < 0.7 and accuracy(8) > 0.9
