# OrthoSchema's tables and figures on DANDI 000688. 6.6 GB of downloads, and days of GPU time.
# The paper does not say which days it trains and tests on: see docs/papers.md.
name: orthoschema
published: orthoschema.published.yaml
seeds: 5
reference: orthoschema
data:
  source: {dandi-000688: {subject: c, task: co, days: [2016*]}}
  targets:
    direction: &direction     # Listed, so that a trial with a stray value has no class.
      trial_column: target_dir
      classes: [-2.356, -1.571, -0.785, 0, 0.785, 1.571, 2.356, 3.142]
    position: cursor_pos
    velocity: cursor_vel
    acceleration: cursor_acc
protocol:
  calibration: 0.6
  shots: 2                  # of each direction or, where direction is no target, in all
  bin_ms: 10
  window: {from: target_on_time, to: stop_time, length_ms: 3500}
settings: {depth: 6, width: 128, maps: 64, steps: 4000, peak_rate: 0.002}
methods:
  - multitask
  - &rnn {orthoschema: {orthogonality_weight: 0.05}}
  - &cnn {multitask: {variant: cnn, backbone: cnn}}
  - &cnn_os {orthoschema: {variant: cnn, backbone: cnn, orthogonality_weight: 0.05}}
  - &mlp {multitask: {variant: mlp, backbone: mlp}}
  - &mlp_os {orthoschema: {variant: mlp, backbone: mlp, orthogonality_weight: 0.05}}
  - &scratch {scratch: {smoothing: &filter {kind: exponential, tau_ms: 100}}}

datasets:
  same-day:                 # Figure 2
    protocol: {source_days: 1}
    reference:
    methods: [multitask: {access: oracle, single_task: true}]

  days-2:
    protocol: {source_days: 10}
    methods:
      - multitask: {variants: {single-task: {single_task: true}}}
      - orthoschema:
          orthogonality_weight: 0.05
          variants:
            base: {orthogonality_weight: 0, identity_weight: 0, selective: false}
            orthogonality-only: {identity_weight: 0, selective: false}
            head-only: {orthogonality_weight: 0, selective: false}
            no-orthogonality: {orthogonality_weight: 0}
            single-task: {single_task: true}
          sweep:
            orthogonality_weight: [0.001, 0.005, 0.01, 0.05, 0.1, 0.5]
            retention: [0.1, 0.2, 0.3, 0.5, 0.7, 1]
            training_days: [1, 2, 4, 7, 10]
      - *cnn
      - *cnn_os
      - *mlp
      - *mlp_os
      - *scratch
      - &stereotype {stereotype: {smoothing: *filter}}
      - &rrr {rrr: {smoothing: *filter}}
      - &lfads {lfads: &sizes {access: few-shot, training_days: 1, width: 100, steps: 10000}}
      - &nomad {nomad: *sizes}
      - &cyclegan {cyclegan: {access: few-shot, training_days: 1, smoothing: *filter}}
      - &stndt {stndt: {depth: 4}}
      - uncertainty
      - gradnorm
  days-5:
    protocol: {source_days: 10, shots: 5}
    methods:
      [multitask, *rnn, *cnn, *cnn_os, *mlp, *mlp_os, *scratch, *stereotype, *rrr, *lfads, *nomad,
       *cyclegan, *stndt, uncertainty, gradnorm]

  rt-days-2:
    data: &random
      source: &m_rt {dandi-000688: {subject: m, task: rt}}
      targets: &kinematics {position: cursor_pos, velocity: cursor_vel}
    protocol: {source_days: 3}
  rt-days-5: {data: *random, protocol: {source_days: 3, shots: 5}}

  subject-2:
    data: &c_to_t
      transfer_to: {source: {dandi-000688: {subject: t, task: co}}}
      targets: {direction: *direction, position: cursor_pos, velocity: cursor_vel}
    methods: &with_baselines
      [multitask, *rnn, *cnn, *cnn_os, *mlp, *mlp_os, *scratch, *rrr, *lfads, *nomad, *cyclegan,
       *stndt, uncertainty, gradnorm]
  subject-5: {data: *c_to_t, protocol: {shots: 5}}

  co-to-rt-2:
    data: &co_to_rt
      source: &m_co {dandi-000688: {subject: m, task: co}}
      transfer_to: {source: *m_rt}
      targets: *kinematics
    methods: *with_baselines
  co-to-rt-5: {data: *co_to_rt, protocol: {shots: 5}}

  rt-to-co-2:
    data: &rt_to_co {source: *m_rt, transfer_to: {source: *m_co}, targets: *kinematics}
    protocol: {shots: 16}   # as many as two of each direction, which the source has none of
  rt-to-co-5: {data: *rt_to_co, protocol: {shots: 40}}
