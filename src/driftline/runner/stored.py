"""The public name of `driftline.results.decoders`. See docs/online.md."""

from driftline.results.decoders import StoredDecoder, stored_decoders

__all__ = ["StoredDecoder", "stored_decoders"]
