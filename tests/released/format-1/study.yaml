name: tiny
data:
  source:
    simulator: {days: [0, 7], units: 12, trials: 20}
  targets:
    velocity: {derivative_of: cursor_pos}
protocol:
  kind: online
  bin_ms: 50
methods:
  - wiener
  - steady: {networks: 1, width: 8, read_in: 4, steps: 200}
seeds: 1
