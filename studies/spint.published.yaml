# The means in the SPINT presentation. A row with no values is ours alone.
paper: Le et al., arXiv 2507.08402 (the presentation)
not_comparable: the paper scores FALCON's private test data, and we a tail of its public files.
cases:
  M1 held-in: {dataset: m1, source: falcon-m1, target: emg, days: source}
  M2 held-in: {dataset: m2, source: falcon-m2, target: velocity, days: source}
  H1 held-in: {dataset: h1, source: falcon-h1, target: velocity, days: source}
  M1: {dataset: m1, source: falcon-m1, target: emg, days: new}
  M2: {dataset: m2, source: falcon-m2, target: velocity, days: new}
  H1: {dataset: h1, source: falcon-h1, target: velocity, days: new}

tables:
  table-held-in:
    title: Held-in days, by access class. FALCON's zero-shot filter rescales, as our plain wiener does.
    cases: &held_in [M1 held-in, M2 held-in, H1 held-in]
    metrics: [r2]
    rows:
      wiener (oracle): [0.54, 0.27, 0.24]
      kalman (oracle): []
      rnn (oracle): [0.75, 0.59, 0.51]
      ndt2: [0.77, 0.63, 0.62]
      wiener (zero-shot): []
      kalman (zero-shot): []
      rnn (zero-shot): [0.52, 0.20, 0.31]
      wiener: [0.46, 0.15, 0.20]
      kalman: []
      rnn: []
      lfads: []
      cyclegan: [0.61, 0.32, 0.15]
      nomad: [0.64, 0.35, 0.21]
      unspc: []
      steady: []
      spint: [0.77, 0.59, 0.47]
    theirs_alone:
      ndt2 oracle, which trains on private data: [0.77, 0.62, 0.68]
  table-held-out:
    title: Held-out days, by access class. Our oracles have only the public calibration labels.
    cases: &held_out [M1, M2, H1]
    metrics: [r2]
    rows:
      wiener (oracle): [0.53, 0.26, 0.21]
      kalman (oracle): []
      rnn (oracle): [0.75, 0.56, 0.44]
      ndt2: [0.59, 0.43, 0.52]
      wiener (zero-shot): []
      kalman (zero-shot): []
      rnn (zero-shot): [-0.60, -0.07, 0.09]
      wiener: [0.34, 0.06, 0.16]
      kalman: []
      rnn: []
      lfads: []
      cyclegan: [0.43, 0.22, 0.12]
      nomad: [0.49, 0.20, 0.13]
      unspc: []
      steady: []
      spint: [0.66, 0.26, 0.29]
    theirs_alone:
      ndt2 oracle, which trains on private data: [0.78, 0.58, 0.63]
  table-ablation-held-in:
    title: The ablation, on held-in days.
    cases: *held_in
    metrics: [r2]
    rows:
      spint (no-position): [0.59, 0.09, 0.17]
      spint (absolute): [0.60, 0.13, 0.18]
      spint: [0.77, 0.59, 0.47]
  table-ablation-held-out:
    title: The ablation, on held-out days.
    cases: *held_out
    metrics: [r2]
    rows:
      spint (no-position): [0.50, -0.09, 0.09]
      spint (absolute): [0.46, -0.06, 0.09]
      spint: [0.66, 0.26, 0.29]

claims:
  - text: On held-out days, SPINT beats the zero-shot decoders and Cycle-GAN.
    cases: *held_out
    better: spint
    than: [wiener, wiener (zero-shot), rnn (zero-shot), cyclegan]
  - text: On held-out days, SPINT beats NoMAD.
    cases: *held_out
    better: spint
    than: [nomad]
  - text: On held-in days, SPINT beats the zero-shot decoders and Cycle-GAN.
    cases: *held_in
    better: spint
    than: [wiener, wiener (zero-shot), rnn (zero-shot), cyclegan]
  - text: Identities from context beat an absolute position code, and none.
    cases: *held_out
    better: spint
    than: [spint (absolute), spint (no-position)]
  - text: SPINT's output does not depend on the order of the units (Proposition 1; our tests check it).
  - text: On held-in days, SPINT beats NoMAD.
    cases: *held_in
    better: spint
    than: [nomad]
  - text: On held-in days too, identities from context beat an absolute code, and none.
    cases: *held_in
    better: spint
    than: [spint (absolute), spint (no-position)]

items:
  - {title: "Held-in and held-out scores", files: ["tables/table-held-*"]}
  - {title: "The ablation", files: ["tables/table-ablation-*"]}
  - {title: "Training days; population size", files: ["figures/??-sensitivity-*"], note: The swept values are ours.}
  - {title: "Calibration trials", files: ["figures/*-calibration-sensitivity-*"], note: The swept values are ours.}
  - {title: Causal decoding in real time, files: ["tables/??-held-out-*"],
    note: Every score is causal. docs/performance.md has the time that a step takes.}
  - {title: The NDT2 oracle, note: It trains on FALCON's private data.}
  - {title: Diagrams of drift and of the model, note: Schematics.}
  - {title: The full paper's further sweeps, note: Only the presentation is covered.}
