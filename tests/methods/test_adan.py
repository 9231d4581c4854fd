"""ADAN's losses, against plain torch."""

import numpy as np
import torch
from support.equations import assert_same_loss
from support.tensors import as_torch_lstm, as_torch_modules, generators, normal
from torch import nn
from torch.nn.functional import elu_, l1_loss, mse_loss

from driftline.conformance.problem import easy_day
from driftline.methods.adan.adapt import discriminator_loss
from driftline.methods.adan.model import Autoencoder, identity_generator
from driftline.methods.adan.train import _samples, losses
from driftline.nn import LSTM, MLP

X, Y = normal(0, 2, 12, 6).abs(), normal(1, 2, 12, 6).abs()


def plain(network):
    return as_torch_modules(network, 1, nn.ELU)[1]


def test_the_source_losses_use_an_lstm_over_four_bins():
    autoencoder, predictor = Autoencoder(6, 3, generators(0, 50)), LSTM(3, 2, generators(2, 52))
    rates, labels = X.view(2, 3, 4, 6), normal(3, 2, 3, 2)
    encoder, lstm, last = plain(autoencoder.encoder), as_torch_lstm(predictor, 1), rates[1, :, -1]
    reconstruction, behaviour = losses(autoencoder, predictor, rates, labels)
    expected = mse_loss(lstm(encoder(rates[1]))[0][:, -1], labels[1])
    assert_same_loss(behaviour, autoencoder.encoder, expected, encoder)
    expected = mse_loss(plain(autoencoder.decoder)(encoder(last)), last)
    assert_same_loss(reconstruction, autoencoder.encoder, expected, encoder)


def test_the_lstm_reads_the_last_four_bins_of_a_segment_in_time_order():
    day, bins = easy_day(0, 100), np.arange(100, dtype=np.float32)[:, None]
    rates, sequences, _ = _samples([day, day], [bins, 100 + bins], [day.labels] * 2)
    by_last_bin = {each[-1]: each for each in rates[sequences, 0].tolist()}
    assert by_last_bin[10] == [7, 8, 9, 10]
    assert by_last_bin[156] == [155, 155, 155, 156]


def test_one_loss_gives_the_gradients_of_both_the_discriminator_and_the_generator():
    generator = MLP([6, 6, 6], generators(0, 50), activation=elu_)
    discriminator, noise = Autoencoder(6, 3, generators(1, 51)), normal(2, 2, 24, 6)
    g, encoder, decoder = map(plain, (generator, discriminator.encoder, discriminator.decoder))
    old = l1_loss(decoder(encoder(X[1] + noise[1, :12])), X[1])
    new = (decoder(encoder(g(Y[1]) + noise[1, 12:])) - g(Y[1])).abs().mean()
    loss = discriminator_loss(generator, discriminator, X, Y, noise)
    assert_same_loss(loss, discriminator.encoder, old - new, encoder)
    assert_same_loss(old.detach() - loss, generator, new, g)


def test_the_generator_starts_by_changing_no_rate():
    torch.testing.assert_close(identity_generator(6, generators(0, 1))(X), X)
