"""The methods that a study can name."""

import pkgutil

from driftline.methods.interface import Method

# A method's place here sets its colour in every figure, so add new ones at the end.
REGISTRY = {
    "static": "driftline.methods.static:METHOD",
    "renorm": "driftline.methods.static:RENORM",
    "wiener": "driftline.methods.wiener:METHOD",
    "rpd": "driftline.methods.rpd:METHOD",
    "unspc": "driftline.methods.unspc:METHOD",
    "oracle": "driftline.methods.static:ORACLE",
    "cyclegan": "driftline.methods.cyclegan:METHOD",
    "wdgrl": "driftline.methods.wdgrl:METHOD",
    "dadcf": "driftline.methods.dadcf:METHOD",
    "lfda": "driftline.methods.lfda:METHOD",
    "sesa": "driftline.methods.sesa:METHOD",
    "adan": "driftline.methods.adan:METHOD",
    "stabiliser": "driftline.methods.stabiliser:METHOD",
    "kalman": "driftline.methods.kalman:METHOD",
    "rnn": "driftline.methods.rnn:METHOD",
    "spint": "driftline.methods.spint:METHOD",
    "ndt2": "driftline.methods.ndt2:METHOD",
    "lfads": "driftline.methods.lfads:METHOD",
    "nomad": "driftline.methods.nomad:METHOD",
    "scratch": "driftline.methods.scratch:METHOD",
    "stereotype": "driftline.methods.stereotype:METHOD",
    "rrr": "driftline.methods.rrr:METHOD",
    "multitask": "driftline.methods.multitask:METHOD",
    "orthoschema": "driftline.methods.orthoschema:METHOD",
    "uncertainty": "driftline.methods.multitask:UNCERTAINTY",
    "gradnorm": "driftline.methods.multitask:GRADNORM",
    "stndt": "driftline.methods.stndt:METHOD",
    "lda": "driftline.methods.lda:METHOD",
    "lstm": "driftline.methods.lstm:METHOD",
    "taff": "driftline.methods.taff:METHOD",
    "ctm": "driftline.methods.ctm:METHOD",
    "dactm": "driftline.methods.dactm:METHOD",
    "sdactm": "driftline.methods.sdactm:METHOD",
    "riemann": "driftline.methods.riemann:METHOD",
    "eegnet": "driftline.methods.backbones:EEGNET",
    "deepconvnet": "driftline.methods.backbones:DEEPCONVNET",
    "conformer": "driftline.methods.backbones:CONFORMER",
    "hscnn": "driftline.methods.backbones:HSCNN",
    "cram": "driftline.methods.backbones:CRAM",
    "gcram": "driftline.methods.backbones:GCRAM",
    "jeon": "driftline.methods.backbones:JEON",
    "min2net": "driftline.methods.backbones:MIN2NET",
    "eegnet-bcm": "driftline.methods.bcm:EEGNET",
    "cram-bcm": "driftline.methods.bcm:CRAM",
    "conformer-bcm": "driftline.methods.bcm:CONFORMER",
    "eegnet-restl": "driftline.methods.restl:EEGNET",
    "conformer-restl": "driftline.methods.restl:CONFORMER",
    "steady": "driftline.methods.steady:METHOD",
    "steady-unspc": "driftline.methods.steady.rivals:UNSPC",
    "steady-cyclegan": "driftline.methods.steady.rivals:CYCLEGAN",
}


def load_method(name: str) -> Method:
    return pkgutil.resolve_name(REGISTRY[name])
