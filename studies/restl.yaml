# The ResTL paper's two tables. Needs 1.3 GB of downloads, and hours of GPU time. See docs/papers.md.
name: restl
published: restl.published.yaml
seeds: 3
reference: conformer-restl
data:
  rest: {from: start_time, length_ms: 3000}   # In 2a it is cut short at the cue, unless leaky.
protocol:
  kind: cross-subject
  calibration: 0.084        # in 2a, the first run
  window: {from: start_time, offset_ms: 3000, length_ms: 3000}
settings:                   # The paper's, for every network.
  rate_hz: 250
  epochs: 100
  batch: 128
  learning_rate: 0.0005
  anneal: false
methods:
  - deepconvnet
  - eegnet
  - hscnn
  - cram
  - jeon
  - min2net
  - gcram
  - conformer
  - eegnet-bcm: &with-the-papers-rest {variants: {leaky: {split: interleaved}}}
  - cram-bcm: *with-the-papers-rest
  - conformer-bcm: *with-the-papers-rest
  - eegnet-restl: *with-the-papers-rest
  - conformer-restl: *with-the-papers-rest
  - riemann: *with-the-papers-rest

datasets:
  iv-2a: {data: {source: bci-iv-2a}}
  iv-2b: {data: {source: bci-iv-2b}}
