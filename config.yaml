# Seven methods on five simulated days; runs offline in about a minute.
name: demo
data:
  source:
    simulator: {days: [0, 1, 7, 21, 49], units: 64, trials: 120}
  targets:
    velocity: {derivative_of: cursor_pos}
protocol:
  kind: cross-day
  source_days: 1          # the earliest recording is the labelled one
  calibration: 0.6        # each recording's first 60% of trials train or calibrate; the rest test
  bin_ms: 50
  window: {from: go_cue_time, to: stop_time}
methods:
  - static
  - renorm
  - wiener: {access: [unlabelled, zero-shot, oracle]}
  - rpd
  - unspc
  - steady: {networks: 1}   # a third of its default, to keep this quick
  - oracle
seeds: 3
