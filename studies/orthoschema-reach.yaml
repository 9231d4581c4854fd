# The OrthoSchema comparison on the centre-out recordings of monkeys Mihili and Chewie.
# They are not in this repository: point `files` at your copy.
name: orthoschema-reach
reference: orthoschema
seeds: 5
data:
  files: &mihili ../../shared/data/reach/mihili_*.nwb
  offline: true             # The stored rates were smoothed with a centred kernel.
  joined_trials: true
  targets:
    direction: {trial_column: target_dir}
    velocity: hand_vel
    acceleration: {derivative_of: hand_vel}
protocol: {calibration: 0.6, shots: 2}
methods:
  - scratch
  - stereotype
  - rrr
  - multitask
  - orthoschema:
      variants: &ablation
        base: {orthogonality_weight: 0, identity_weight: 0, selective: false}
        orthogonality-only: {identity_weight: 0, selective: false}
        head-only: {orthogonality_weight: 0, selective: false}
        no-orthogonality: {orthogonality_weight: 0}

datasets:
  days-2:
    protocol: {source_days: 2}
    methods:
      - scratch
      - stereotype
      - rrr
      - multitask: {variants: {single-task: {single_task: true}}}
      - orthoschema:
          variants: *ablation
          sweep:
            orthogonality_weight: [0.001, 0.005, 0.01, 0.05, 0.1, 0.5]
            retention: [0.1, 0.2, 0.3, 0.5, 0.7, 1]
  days-5:
    protocol: {source_days: 2, shots: 5}
  subject-2:
    data: &chewie_to_mihili
      files: ../../shared/data/reach/chewie_*.nwb
      transfer_to: {files: *mihili}
    methods:
      - scratch
      - stereotype
      - rrr
      - multitask
      - orthoschema:
          variants: *ablation
          sweep: {training_days: [1, 2, 4]}
  subject-5:
    data: *chewie_to_mihili
    protocol: {shots: 5}

  others:
    seeds: 2
    protocol: {source_days: 2}
    methods:
      - orthoschema
      - multitask: {variant: cnn, backbone: cnn, depth: 3}
      - orthoschema: {variant: cnn, backbone: cnn, depth: 3}
      - multitask: {variant: mlp, backbone: mlp}
      - orthoschema: {variant: mlp, backbone: mlp}
      - uncertainty
      - gradnorm
      - stndt
      - lfads: {access: few-shot}
      - nomad: {access: few-shot}
      - cyclegan: {access: few-shot, smoothing: {kind: none}}
