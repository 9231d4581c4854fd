# SPINT's tables and sweeps on FALCON M1, M2 and H1. 16 GB of downloads, and days of GPU time.
# FALCON's test data is private, so each day's last 30% of public trials are scored: see docs/papers.md.
name: spint
published: spint.published.yaml
seeds: 1
reference: spint
protocol:
  kind: online
  trial_marks: true         # FALCON gives them for calibration.
  calibration: 0.7
  shots: all                # FALCON's few-shot supervised class
  bin_ms: 20
settings:                   # SPINT as published. No other method has these keys.
  windows: 32
  whole_epochs: 50
  feed_forward: 2048
  most_dropped: 1
  anneal: false
  standardise: false

datasets:
  m1:
    data: {source: falcon-m1}
    protocol: {source_days: 4}
    settings: &m1 {taps: 31, calibration_trials: 10, trial_points: 1024}
    methods:
      # The first six train on one day, the last held-in one, as FALCON's baselines train on one.
      - &wiener
        wiener:
          access: &classes [unlabelled, zero-shot, oracle]
          training_days: 1
          smoothing: &filter {kind: exponential, tau_ms: 240, length_ms: 240}
      - &kalman {kalman: {access: *classes, training_days: 1}}
      - &rnn {rnn: {access: *classes, training_days: 1, width: 256, steps: 10000, peak_rate: 0.0005}}
      - &cyclegan {cyclegan: {training_days: 1, smoothing: *filter}}
      - &lfads {lfads: &sizes {training_days: 1, width: 100, steps: 10000, peak_rate: 0.002}}
      - &nomad {nomad: *sizes}
      - &ndt2
        ndt2:
          width: 256
          encoder_layers: 6
          decoder_layers: 2
          steps: 30000
          peak_rate: 0.0005
          adapt_steps: 2000
          adapt_rate: 0.0001
      - unspc
      - steady
      - spint:
          window_ms: 2000
          width: 1024
          heads: 64
          peak_rate: 0.00001
          variants: &ablation {no-position: {identity: none}, absolute: {identity: absolute}}
          sweep: {training_days: [1, 2, 3, 4], population: &shares [0.2, 0.4, 0.6, 0.8, 1]}

  m1-calibration:           # Held-out days have too few trials, so held-in ones are withheld.
    data: {source: {falcon-m1: {split: held-in}}}
    protocol: {source_days: 2}
    settings: *m1
    methods:
      - spint:
          window_ms: 2000
          width: 1024
          heads: 64
          peak_rate: 0.00001
          sweep: {calibration_trials: [1, 2, 5, 10, 20]}

  m2:
    data: {source: falcon-m2}
    protocol: {source_days: 4}
    settings: &m2 {taps: 8, calibration_trials: 33, trial_points: 100}
    methods:
      - *wiener
      - *kalman
      - *rnn
      - *cyclegan
      - *lfads
      - *nomad
      - *ndt2
      - unspc
      - steady
      - spint:
          window_ms: 1000
          width: 512
          heads: 64
          peak_rate: 0.00005
          variants: *ablation
          sweep: {training_days: [1, 2, 3, 4], population: *shares}

  m2-calibration:
    data: {source: {falcon-m2: {split: held-in}}}
    protocol: {source_days: 2}
    settings: *m2
    methods:
      - spint:
          window_ms: 1000
          width: 512
          heads: 64
          peak_rate: 0.00005
          sweep: {calibration_trials: [1, 4, 8, 16, 33]}

  h1:
    data: {source: falcon-h1}
    protocol: {source_days: 6}
    settings: &h1 {taps: 31, calibration_trials: 2, trial_points: 1024}
    methods:
      - *wiener
      - *kalman
      - *rnn
      - *cyclegan
      - *lfads
      - *nomad
      - *ndt2
      - unspc
      - steady
      - spint:
          window_ms: 14000
          width: 1024
          heads: 64
          peak_rate: 0.00001
          variants: *ablation
          sweep: {training_days: [1, 2, 3, 4, 5, 6], population: *shares}

  h1-calibration:
    data: {source: {falcon-h1: {split: held-in}}}
    protocol: {source_days: 4}
    settings: *h1
    methods:
      - spint:
          window_ms: 14000
          width: 1024
          heads: 64
          peak_rate: 0.00001
          sweep: {calibration_trials: [1, 2, 4]}
