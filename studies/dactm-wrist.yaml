# The DACTM comparison on monkey Spike's wrist recordings.
# They are not in this repository: point `files` at your copy.
name: dactm-wrist
seeds: 5
reference: dactm (B)
data:
  files: ../../shared/data/spike/*.nwb
  exclude: [spike_20120824]                 # It has no go cues.
  trials: {result: R}
  targets:
    direction: {trial_column: target_dir}
protocol:
  source_days: 2
  validation_days: 1
  calibration: 0
  bin_ms: 50
  window: {from: go_cue_time, length_ms: 1000}
methods:
  - lda: {sweep: {shrinkage: [0.1, 0.2, 0.4, 0.6, 0.8, 0.95]}}
  - lstm
  - taff
  - ctm
  - dactm: {variant: A, drift_fusion: false, drift_context: false}
  - dactm:
      variant: B
      variants:
        no-drift: {drift_fusion: false, drift_context: false}
        steadied: {steadied: true}
        steadied no-drift: {steadied: true, drift_fusion: false, drift_context: false}
        no-fusion: {drift_fusion: false}
        no-context: {drift_context: false}
        one-path: {dual_path: false}
        no-augmentation: {gain_sd: 0, offset_sd: 0, trend_sd: 0, noise_sd: 0, dropped_share: 0}
  - dactm: {variant: C, neurons: 128, width: 96, dropout: 0.25}
  - sdactm: {variant: G, drift_fusion: false, drift_context: false}
  - sdactm: {variant: H}
ensembles:
  B C: [dactm (B), dactm (C)]
  G H: [sdactm (G), sdactm (H)]
  A B C: [dactm (A), dactm (B), dactm (C)]

datasets:
  main:
  repeat:
    protocol: {validation_days: [spike_20120905]}
  tuned:
    tune: {budget: 5}
    methods: &tuned [lda, lstm, taff, ctm, dactm: {variant: B}]
    ensembles:
  tuned-repeat:
    tune: {budget: 5}
    protocol: {validation_days: [spike_20120905]}
    methods: *tuned
    ensembles:
