# `steady` on monkey Spike's wrist recordings, under the online protocol. See docs/steady.md.
# They are not in this repository: point `files` at your copy.
name: steady-wrist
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
  bin_ms: 50
  window: {from: go_cue_time, to: stop_time, keep: [0.1, 0.9]}
datasets:
  adaptation:
    seeds: 5
    methods:
      - steady:
          variants:
            rescaled: &rescaled {adapt_steps: 0, retuning: 0}
            no-matching: {adapt_steps: 0}
            no-retuning: {retuning: 0}
          sweep: {calibration_s: [15, 60, 180]}
  network:
    seeds: 1
    methods:
      - steady:
          variants:
            no-mixing: {mixing: 0}
            no-losses: {lost_share: 0}
            little-decay: {shrinking: 0.01}
            one-network: {networks: 1}
      - steady-unspc
      - steady-cyclegan
  papers:                                   # the README's figure
    seeds: 1
    methods: [wiener: {access: [unlabelled, zero-shot]}, cyclegan, unspc, nomad, steady]
  pairs:
    seeds: 1
    protocol: {source_days: pairs}
    methods: [steady: {variants: {rescaled: *rescaled}}]
