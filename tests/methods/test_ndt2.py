"""NDT2's encoder, against torch's transformer."""

import torch
from support.tensors import fixed_normal, generators
from torch import nn

from driftline.methods.ndt2 import Ndt2Settings
from driftline.methods.ndt2.model import Ndt2


def test_ndt2s_block_is_torchs_and_a_masked_token_shows_nothing():
    settings = Ndt2Settings(width=8, heads=2, patch=4, encoder_layers=1)
    network, x = Ndt2(7, 2, 3, settings, generators(0, 1)).eval(), fixed_normal(2, 5, 3, 7)
    own = {name: each[1] for name, each in network.state_dict().items()}
    plain = nn.TransformerEncoderLayer(8, 2, 16, 0, batch_first=True, norm_first=True)
    names = {"self_attn.in_proj_": ["query", "key_value"], "self_attn.out_proj.": ["mix"]}
    for theirs, ours in (names | {"linear1.": ["feed.0"], "linear2.": ["feed.2"]}).items():
        for part in ("weight", "bias"):
            joined = torch.cat([own[f"encoder.0.{name}.{part}"].T for name in ours])
            plain.state_dict()[theirs + part][:] = joined.squeeze(1)
    patches = [x[1, ..., :4] @ own["embed.weight"][:4], x[1, ..., 4:] @ own["embed.weight"][4:7]]
    tokens = (
        torch.stack(patches, 2)
        + own["embed.bias"]
        + own["space"]
        + own["time"][:, None]
        + own["day"]
    )
    later = torch.arange(6)[:, None] // 2 < torch.arange(6) // 2
    expected = plain(tokens.flatten(1, 2), later)
    torch.testing.assert_close(network.encode(x, network.day)[1], expected)

    masked, other = (torch.arange(6) == 2)[:, None].expand(2, 5, -1, -1), x.clone()
    other[:, :, 1, :4] = 9
    assert torch.equal(*(network.encode(each, network.day, masked) for each in (x, other)))
