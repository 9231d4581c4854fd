# Tables I to IV and Figure 3 of the UnSPC paper. Needs a Dryad login, and 6 GB of downloads.
# The paper names neither its days nor its decoded variable: docs/papers.md lists our guesses.
name: unspc
published: unspc.published.yaml
seeds: 5
reference: unspc
protocol:
  calibration: 0.6
  shots: 8                                  # sesa's label budget, in trials a day
  bin_ms: 50
  smoothing: {kind: gaussian, sd_ms: 100}   # centred, so all scores are offline
  window: {from: go_cue_time, to: stop_time, keep: [0.1, 0.9]}
methods:                                    # Table I
  - static: {variants: &leaky {random-split: {split: random}}}
  - renorm: {variants: *leaky}
  - lfda: {access: [zero-shot, unlabelled]}
  - dadcf
  - cyclegan
  - wdgrl
  - adan
  - stabiliser
  - sesa
  - unspc: {variants: *leaky}
  - steady
  - oracle

datasets:
  chewie:
    data:
      source: {ma-2023: {subject: chewie, days: [20160927, 20160928, 20161013, 20161104]}}
  jango:
    data:
      source: {ma-2023: {subject: jango, days: [20150730, 20150731, 20150831, 20151029]}}
      targets:
        velocity: {derivative_of: force}    # The wrist's force moves the cursor.
        emg: EMG
    settings: {alpha: 0.1}
  mihili:
    data:
      source: {ma-2023: {subject: mihili-rt, days: [20131207, 20131208, 20140114, 20140224]}}

  c1:                                       # Tables II and III, and Figure 3
    data:
      source: {ma-2023: {subject: chewie, days: [20160927, 20160928]}}
    showcase: [oracle, static, wdgrl, unspc]
    methods:
      - static
      - renorm
      - rpd
      - wdgrl
      - unspc:
          variants:
            no-rss: {first_share: 1}
            no-rsw: {rank_decay: 0}
            no-unspl: {first_share: 1, rank_decay: 0}
            no-cycda: {phases: generalisation}
            no-cycdg: {phases: adaptation}
            no-cyc: {phases: joint}
            no-cycag: {phases: adaptation, eta: 0}
          sweep:
            alpha: [0.1, 0.5, 1, 2]
            beta: [0.05, 0.1, 0.2, 0.5]
            eta: [0.05, 0.2, 0.5]
            phi: [0.1, 0.5, 1]
      - oracle

  human:                                    # Table IV
    data:
      source: {falcon-h1: {days: [19250101, 19250108, 19250120, 19250209]}}
    protocol: {bin_ms: 20, window: {from: start_time}}
    methods: [static, renorm, cyclegan, wdgrl, unspc, steady, oracle]
