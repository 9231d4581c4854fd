# The online protocol on monkey Spike's wrist recordings.
# They are not in this repository: point `files` at your copy.
name: spint-wrist
data:
  files: ../../shared/data/spike/*.nwb
  exclude: [spike_20120824]                 # It has no go cues.
  trials: {result: R}
  targets:
    position: cursor_pos
    velocity: {derivative_of: cursor_pos}
protocol:
  kind: online
  calibration: 0.6
  shots: all
  bin_ms: 50
  window: {from: go_cue_time, to: stop_time, keep: [0.1, 0.9]}
datasets:
  one-day:
    seeds: 5
    methods: [wiener, kalman, rnn, unspc, spint]
  three-days:
    seeds: 3
    protocol: {source_days: 3}
    methods: [wiener, rnn, spint]
  others:
    seeds: 1
    methods: [wiener: {access: [zero-shot, oracle]}, rnn: {access: zero-shot}, lfads, nomad, ndt2]
