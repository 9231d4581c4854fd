# The numbers and claims of the UnSPC paper. A row with no values is ours alone.
paper: Wei et al., arXiv 2607.24031
cases:
  C1: {dataset: chewie, source: ma-2023, trained_on: 20160927, recording: 20160928, target: velocity}
  C2: {dataset: chewie, source: ma-2023, trained_on: 20160927, recording: 20161013, target: velocity}
  C3: {dataset: chewie, source: ma-2023, trained_on: 20160927, recording: 20161104, target: velocity}
  J1: {dataset: jango, source: ma-2023, trained_on: 20150730, recording: 20150731, target: velocity}
  J2: {dataset: jango, source: ma-2023, trained_on: 20150730, recording: 20150831, target: velocity}
  J3: {dataset: jango, source: ma-2023, trained_on: 20150730, recording: 20151029, target: velocity}
  M1: {dataset: mihili, source: ma-2023, trained_on: 20131207, recording: 20131208, target: velocity}
  M2: {dataset: mihili, source: ma-2023, trained_on: 20131207, recording: 20140114, target: velocity}
  M3: {dataset: mihili, source: ma-2023, trained_on: 20131207, recording: 20140224, target: velocity}
  C0 to C1: {dataset: c1, source: ma-2023, trained_on: 20160927, recording: 20160928, target: velocity}
  01-08: {dataset: human, source: falcon-h1, trained_on: 19250101, recording: 19250108, target: velocity}
  01-20: {dataset: human, source: falcon-h1, trained_on: 19250101, recording: 19250120, target: velocity}
  02-09: {dataset: human, source: falcon-h1, trained_on: 19250101, recording: 19250209, target: velocity}

tables:
  table-1:
    title: >-
      Table I. The days and the decoded variable are our guesses, and Chewie's span only 38 days.
      The paper splits at random, and we in time order. Its UAN is cyclegan.
    cases: &monkeys [C1, C2, C3, J1, J2, J3, M1, M2, M3]
    metrics: [cc, r2]
    percent: [cc, r2]
    rows:
      static: [
        84.78, 59.24, 65.94, 40.55, 57.43, 30.23,
        81.89, 66.41, 74.71, 56.24, 77.48, 60.95,
        77.26, 64.82, 67.66, 49.17, 58.45, 30.12]
      lfda: [
        87.91, 72.35, 74.58, 55.12, 68.14, 41.21,
        84.39, 70.66, 82.28, 65.30, 80.86, 58.43,
        82.22, 64.77, 74.10, 54.89, 65.24, 42.30]
      dadcf: [
        87.35, 62.03, 75.12, 51.64, 64.89, 40.11,
        83.09, 67.62, 77.75, 59.01, 75.84, 58.55,
        77.89, 65.61, 67.84, 50.15, 42.31, 30.43]
      cyclegan: [
        84.35, 64.79, 77.91, 55.57, 70.98, 46.28,
        81.19, 65.04, 79.74, 63.61, 77.82, 59.63,
        78.21, 65.72, 67.94, 51.12, 49.51, 36.79]
      wdgrl: [
        86.92, 72.45, 78.82, 65.92, 80.09, 60.03,
        83.26, 68.05, 78.32, 64.98, 78.15, 62.33,
        78.52, 65.49, 71.28, 55.58, 55.21, 40.56]
      sesa: [
        84.39, 69.43, 84.59, 66.30, 82.15, 65.35,
        83.14, 70.66, 82.45, 65.75, 81.51, 67.73,
        78.09, 66.17, 75.10, 60.78, 71.57, 54.24]
      unspc: [
        88.70, 78.40, 88.91, 78.77, 84.94, 71.64,
        85.42, 72.08, 83.21, 68.13, 83.38, 68.33,
        82.25, 67.49, 79.66, 62.99, 68.61, 46.99]
      renorm: []
      lfda (unlabelled): []
      adan: []
      stabiliser: []
      steady: []
      oracle: []
  table-2:
    title: Table II. The ablation. Its MSE is on labels of an unknown scale, so compare only the order.
    cases: [C0 to C1]
    metrics: [cc, r2, mse]
    percent: [cc, r2]
    rows:
      static: [84.78, 59.24, 0.03668]
      rpd: [87.22, 73.04, 0.02504]
      unspc (no-rss): [88.56, 77.46, 0.02256]
      unspc (no-rsw): [88.37, 77.80, 0.02225]
      unspc (no-unspl): [86.78, 73.30, 0.02688]
      unspc (no-cycda): [88.57, 76.36, 0.02379]
      unspc (no-cycdg): [87.94, 77.01, 0.02305]
      unspc (no-cyc): [88.52, 77.69, 0.02263]
      unspc: [88.70, 78.40, 0.02168]
      unspc (no-cycag): []
      renorm: []
      oracle: []
  table-3:
    title: Table III. Sensitivity to the four weights.
    cases: [C0 to C1]
    metrics: [r2]
    percent: [r2]
    rows:
      unspc (alpha=0.1): [73.0]
      unspc (alpha=0.5): [76.5]
      unspc (alpha=1): [78.4]
      unspc (alpha=2): [78.2]
      unspc (beta=0.05): [77.5]
      unspc (beta=0.1): [78.4]
      unspc (beta=0.2): [77.6]
      unspc (beta=0.5): [75.8]
      unspc (eta=0.05): [78.0]
      unspc (eta=0.2): [78.4]
      unspc (eta=0.5): [78.3]
      unspc (phi=0.1): [77.9]
      unspc (phi=0.5): [78.4]
      unspc (phi=1): [78.5]
  table-4:
    title: Table IV. FALCON H1. The paper does not name the metric, and we take it to be R².
    cases: &human [01-08, 01-20, 02-09]
    metrics: [r2]
    percent: [r2]
    rows:
      static: [10.43, 9.14, 8.76]
      cyclegan: [12.01, 11.16, 10.98]
      wdgrl: [12.71, 12.39, 11.74]
      unspc: [14.58, 14.17, 13.91]
      steady: []
      renorm: []
      oracle: []

claims:
  - text: A static decoder degrades without recalibration.
    cases: *monkeys
    better: oracle
    than: [static]
  - text: UnSPC beats the static decoder.
    cases: *monkeys
    better: unspc
    than: [static]
  - text: UnSPC beats UAN and WDGRL.
    cases: *monkeys
    better: unspc
    than: [cyclegan, wdgrl]
  - text: UnSPC beats LFDA and DA-DCF.
    cases: *monkeys
    better: unspc
    than: [lfda, dadcf]
  - text: Without labels, UnSPC beats SeSA overall.
    cases: *monkeys
    better: unspc
    than: [sesa]
  - text: Robust pre-training alone improves on the static decoder.
    cases: [C0 to C1]
    better: rpd
    than: [static]
  - text: Selecting and weighting the pseudo-labels each help.
    cases: [C0 to C1]
    better: unspc
    than: [unspc (no-rss), unspc (no-rsw)]
  - text: With neither, pseudo-labels do worse than UnSPC.
    cases: [C0 to C1]
    better: unspc
    than: [unspc (no-unspl)]
  - text: Cycling adaptation and generalisation beats either alone, and both at once.
    cases: [C0 to C1]
    better: unspc
    than: [unspc (no-cycda), unspc (no-cycdg), unspc (no-cyc)]
  - text: UnSPC is insensitive to its four weights, within the range of its Table III.
    cases: [C0 to C1]
    within: 0.055
    alike:
      - unspc (alpha=0.1)
      - unspc (alpha=0.5)
      - unspc (alpha=1)
      - unspc (alpha=2)
      - unspc (beta=0.05)
      - unspc (beta=0.1)
      - unspc (beta=0.2)
      - unspc (beta=0.5)
      - unspc (eta=0.05)
      - unspc (eta=0.2)
      - unspc (eta=0.5)
      - unspc (phi=0.1)
      - unspc (phi=0.5)
      - unspc (phi=1)
  - text: UnSPC is the best on a human's recordings.
    cases: *human
    better: unspc
    than: [static, cyclegan, wdgrl]
  - text: UnSPC's features and trajectories look nearly ideal (Figure 3).
  - text: UAN improves on the static decoder.
    cases: *monkeys
    better: cyclegan
    than: [static]
  - text: WDGRL improves on the static decoder.
    cases: *monkeys
    better: wdgrl
    than: [static]
  - text: DA-DCF improves on the static decoder.
    cases: *monkeys
    better: dadcf
    than: [static]
  - text: LFDA improves on the static decoder.
    cases: *monkeys
    better: lfda
    than: [static]
  - text: With its few labels, SeSA beats the unlabelled baselines.
    cases: *monkeys
    better: sesa
    than: [lfda, dadcf, cyclegan, wdgrl]
  - text: Adaptation alone improves on plain self-training.
    cases: [C0 to C1]
    better: unspc (no-cycdg)
    than: [unspc (no-cycag)]
  - text: Generalisation alone improves on plain self-training.
    cases: [C0 to C1]
    better: unspc (no-cycda)
    than: [unspc (no-cycag)]
  - text: A small alpha hurts, and so does a large beta.
    cases: [C0 to C1]
    better: unspc
    than: [unspc (alpha=0.1), unspc (beta=0.5)]

items:
  - {title: "Table I, the comparison", files: ["tables/table-1"]}
  - {title: "Table II, the ablation", files: ["tables/table-2"],
    note: "Its text ranks no-unspl below rpd. Its table agrees on CC and MSE, but not on R²."}
  - {title: "Table III, sensitivity", files: ["tables/table-3*", "figures/c1-sensitivity-velocity"],
    note: "Its β also sets the rank weights. Our sweep leaves `rank_decay` as it is."}
  - {title: "Table IV, on FALCON", files: ["tables/table-4"]}
  - {title: "Figure 3, features and trajectories", files: ["figures/c1-showcase-velocity"]}
  - {title: "The random split", files: ["tables/chewie-ablation-*", "tables/jango-ablation-*", "tables/mihili-ablation-*"], note: Marked leaky.}
  - {title: Figures 1 and 2, note: Schematics.}
