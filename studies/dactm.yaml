# The DACTM paper's tables and figures. Needs a Dryad login, 4.6 GB of downloads, and hours of GPU time.
# Its 2022 centre-out recordings are not public, so Chewie's stand in: see docs/papers.md.
name: dactm
published: dactm.published.yaml
seeds: 10
reference: dactm (B)
data:
  targets:
    direction:
      trial_column: target_dir
      classes: [-2.356, -1.571, -0.785, 0, 0.785, 1.571, 2.356, 3.142]
protocol:
  source_days: 4
  validation_days: 1
  calibration: 0            # Every recording is used whole.
  bin_ms: 50
  window: {from: go_cue_time, length_ms: 1000}
settings:                   # One budget for all networks. The paper gives the first four.
  neurons: 128
  trials: 96
  peak_rate: 0.0003
  decay: 0.0002
  width: 128
  pairs: 128
  ticks: 10
  steps: 2000
  spiking_steps: 1000
  spiking_rate: 0.0001
methods:
  - lda
  - lstm
  - taff
  - ctm
  - dactm: {variant: A, drift_fusion: false, drift_context: false}
  - dactm:
      variant: B
      variants:
        no-drift: {drift_fusion: false, drift_context: false}
        steadied: {steadied: true}          # with the baselines' input scaling
  - dactm: {variant: C, neurons: 256, width: 192, dropout: 0.25}
  - sdactm: {variant: G, drift_fusion: false, drift_context: false}
  - sdactm: {variant: H}
ensembles:
  B C: [dactm (B), dactm (C)]
  G H: [sdactm (G), sdactm (H)]
  A B C: [dactm (A), dactm (B), dactm (C)]

datasets:
  chewie:
    data: {source: {ma-2023: {subject: chewie}}}
  jango:
    data: {source: {ma-2023: {subject: jango}}, exclude: [20150807]}
