"""What the report can show of a method's insides, besides its scores."""

from typing import NamedTuple


class Diagnostics(NamedTuple):
    # model.features(part, context) -> array (seed, time, feature), for t-SNE
    has_features: bool = False
    # probe(model, part, context) -> {name: array (seed,)}, which join the scores
    probe: str | None = None
    # figures(source model, source days' test parts, adapt settings, context) -> Bundle
    # With `rest` access, the new person's test part comes last, with their rest.
    figures: str | None = None


WITH_FEATURES = "static renorm oracle rpd unspc wdgrl dadcf lfda sesa adan"
OF_RESTL = Diagnostics(figures="driftline.methods.restl.diagnostics:features_and_signals")
DIAGNOSTICS = {
    **dict.fromkeys(WITH_FEATURES.split(), Diagnostics(has_features=True)),
    "sdactm": Diagnostics(probe="driftline.methods.sdactm.diagnostics:spike_rates"),
    "orthoschema": Diagnostics(figures="driftline.methods.orthoschema.diagnostics:importances"),
    "eegnet-restl": OF_RESTL,
    "conformer-restl": OF_RESTL,
}
