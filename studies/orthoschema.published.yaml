# The means in the OrthoSchema paper, with accuracy as a share. A row with no values is ours alone.
paper: Tian et al., arXiv 2508.08681
cases:
  CO direction K=2: {dataset: days-2, source: dandi-000688, target: direction, days: new}
  CO direction K=5: {dataset: days-5, source: dandi-000688, target: direction, days: new}
  CO position K=2: {dataset: days-2, source: dandi-000688, target: position, days: new}
  CO position K=5: {dataset: days-5, source: dandi-000688, target: position, days: new}
  CO velocity K=2: {dataset: days-2, source: dandi-000688, target: velocity, days: new}
  CO velocity K=5: {dataset: days-5, source: dandi-000688, target: velocity, days: new}
  CO acceleration K=2: {dataset: days-2, source: dandi-000688, target: acceleration, days: new}
  CO acceleration K=5: {dataset: days-5, source: dandi-000688, target: acceleration, days: new}
  RT position K=2: {dataset: rt-days-2, source: dandi-000688, target: position, days: new}
  RT position K=5: {dataset: rt-days-5, source: dandi-000688, target: position, days: new}
  RT velocity K=2: {dataset: rt-days-2, source: dandi-000688, target: velocity, days: new}
  RT velocity K=5: {dataset: rt-days-5, source: dandi-000688, target: velocity, days: new}
  C to T direction K=2: {dataset: subject-2, source: dandi-000688, target: direction, days: new}
  C to T direction K=5: {dataset: subject-5, source: dandi-000688, target: direction, days: new}
  C to T position K=2: {dataset: subject-2, source: dandi-000688, target: position, days: new}
  C to T position K=5: {dataset: subject-5, source: dandi-000688, target: position, days: new}
  C to T velocity K=2: {dataset: subject-2, source: dandi-000688, target: velocity, days: new}
  C to T velocity K=5: {dataset: subject-5, source: dandi-000688, target: velocity, days: new}
  CO to RT position K=2: {dataset: co-to-rt-2, source: dandi-000688, target: position, days: new}
  CO to RT position K=5: {dataset: co-to-rt-5, source: dandi-000688, target: position, days: new}
  CO to RT velocity K=2: {dataset: co-to-rt-2, source: dandi-000688, target: velocity, days: new}
  CO to RT velocity K=5: {dataset: co-to-rt-5, source: dandi-000688, target: velocity, days: new}
  RT to CO position K=2: {dataset: rt-to-co-2, source: dandi-000688, target: position, days: new}
  RT to CO position K=5: {dataset: rt-to-co-5, source: dandi-000688, target: position, days: new}
  RT to CO velocity K=2: {dataset: rt-to-co-2, source: dandi-000688, target: velocity, days: new}
  RT to CO velocity K=5: {dataset: rt-to-co-5, source: dandi-000688, target: velocity, days: new}

tables:
  table-1-co:
    title: Table 1, across days of centre-out reaching. The choice of days is ours.
    cases:
      [CO direction K=2, CO direction K=5, CO position K=2, CO position K=5, CO velocity K=2,
       CO velocity K=5, CO acceleration K=2, CO acceleration K=5]
    metrics: [score]
    rows:
      multitask (cnn): [0.3397, 0.7355, 0.533, 0.724, 0.650, 0.783, 0.299, 0.562]
      orthoschema (cnn): [0.3799, 0.7942, 0.644, 0.769, 0.720, 0.801, 0.440, 0.550]
      multitask: [0.7260, 0.8832, 0.886, 0.950, 0.838, 0.916, 0.576, 0.715]
      orthoschema: [0.8023, 0.8968, 0.903, 0.952, 0.862, 0.922, 0.611, 0.735]
      multitask (mlp): ["-", 0.9402, "-", 0.860, "-", 0.529, "-", "-"]
      orthoschema (mlp): ["-", 0.9439, "-", 0.863, "-", 0.554, "-", "-"]
      scratch: []
      stereotype: []
  table-1-rt:
    title: Table 1, across days of random-target reaching, with K trials in all. The days are ours.
    cases: [RT position K=2, RT position K=5, RT velocity K=2, RT velocity K=5]
    metrics: [score]
    rows:
      multitask (cnn): [0.566, 0.708, 0.698, 0.774]
      orthoschema (cnn): [0.601, 0.727, 0.719, 0.798]
      multitask: [0.635, 0.712, 0.694, 0.782]
      orthoschema: [0.681, 0.768, 0.717, 0.794]
      multitask (mlp): []
      orthoschema (mlp): []
      scratch: []
  table-2:
    title: Table 2, across subjects. The choice of monkeys is ours.
    cases:
      [C to T direction K=2, C to T direction K=5, C to T position K=2, C to T position K=5,
       C to T velocity K=2, C to T velocity K=5]
    metrics: [score]
    rows:
      multitask (cnn): [0.3893, 0.6552, 0.504, 0.620, 0.538, 0.622]
      orthoschema (cnn): [0.4476, 0.6650, 0.546, 0.663, 0.543, 0.644]
      multitask: [0.4553, 0.7565, 0.685, 0.824, 0.592, 0.697]
      orthoschema: [0.6001, 0.7776, 0.783, 0.872, 0.653, 0.743]
      multitask (mlp): ["-", 0.9025, "-", 0.854, "-", 0.589]
      orthoschema (mlp): ["-", 0.9102, "-", 0.856, "-", 0.607]
      scratch: []
  table-3:
    title: Table 3, from centre-out to random targets, with K trials in all. The days are ours.
    cases:
      [CO to RT position K=2, CO to RT position K=5, CO to RT velocity K=2,
       CO to RT velocity K=5]
    metrics: [score]
    rows:
      multitask (cnn): [0.233, 0.359, 0.400, 0.531]
      orthoschema (cnn): [0.240, 0.425, 0.427, 0.546]
      multitask: [0.579, 0.707, 0.688, 0.762]
      orthoschema: [0.622, 0.728, 0.697, 0.782]
      multitask (mlp): ["-", 0.618, "-", 0.250]
      orthoschema (mlp): ["-", 0.624, "-", 0.257]
      scratch: []
  table-3-back:
    title: From random targets to centre-out, with 8 K trials. The paper's values are in its appendix.
    cases:
      [RT to CO position K=2, RT to CO position K=5, RT to CO velocity K=2,
       RT to CO velocity K=5]
    metrics: [score]
    rows:
      multitask (cnn): []
      orthoschema (cnn): []
      multitask: []
      orthoschema: []
      multitask (mlp): []
      orthoschema (mlp): []
      scratch: []
  table-4:
    title: >-
      Table 4, the baselines across days. The choice of days is ours. LFADS, NoMAD and Cycle-GAN
      train on one source day, so OrthoSchema is shown with one too.
    cases: [CO direction K=2, CO position K=2, CO velocity K=2, CO acceleration K=2]
    metrics: [score]
    rows:
      rrr: [0.3760, 0.456, 0.102, -0.260]
      lfads (few-shot): [0.6488, 0.841, 0.818, 0.555]
      nomad (few-shot): [0.6774, 0.814, 0.780, 0.524]
      cyclegan (few-shot): [0.3619, 0.343, 0.180, 0.012]
      stndt: [0.3212, 0.738, 0.513, 0.081]
      uncertainty: [0.5203, 0.790, 0.763, 0.455]
      gradnorm: [0.4435, 0.807, 0.802, 0.499]
      orthoschema: [0.8023, 0.902, 0.862, 0.611]
      orthoschema (training_days=1): []
      scratch: []
      stereotype: []
  table-4-five-shots:
    title: The same at five shots. The paper's values are in its appendix.
    cases: [CO direction K=5, CO position K=5, CO velocity K=5, CO acceleration K=5]
    metrics: [score]
    rows:
      rrr: []
      lfads (few-shot): []
      nomad (few-shot): []
      cyclegan (few-shot): []
      stndt: []
      uncertainty: []
      gradnorm: []
      orthoschema: []
      scratch: []
      stereotype: []

claims:
  - text: Across days, at two shots, OrthoSchema improves the RNN on direction.
    cases: [CO direction K=2]
    better: orthoschema
    than: [multitask]
  - text: Across days, at two shots, OrthoSchema improves the RNN on position.
    cases: [CO position K=2]
    better: orthoschema
    than: [multitask]
  - text: Across days, at two shots, OrthoSchema improves the RNN on velocity.
    cases: [CO velocity K=2]
    better: orthoschema
    than: [multitask]
  - text: Across days, at two shots, OrthoSchema improves the RNN on acceleration.
    cases: [CO acceleration K=2]
    better: orthoschema
    than: [multitask]
  - text: It improves the CNN too, on velocity.
    cases: [CO velocity K=2]
    better: orthoschema (cnn)
    than: [multitask (cnn)]
  - text: At five shots, it improves the MLP on velocity.
    cases: [CO velocity K=5]
    better: orthoschema (mlp)
    than: [multitask (mlp)]
  - text: Across days of random targets, it improves the RNN on velocity.
    cases: [RT velocity K=2]
    better: orthoschema
    than: [multitask]
  - text: Across subjects, it improves the RNN on direction.
    cases: [C to T direction K=2]
    better: orthoschema
    than: [multitask]
  - text: Across subjects, it improves the RNN on velocity.
    cases: [C to T velocity K=2]
    better: orthoschema
    than: [multitask]
  - text: From centre-out to random targets, it improves the RNN on position.
    cases: [CO to RT position K=2]
    better: orthoschema
    than: [multitask]
  - text: It beats Cycle-GAN and STNDT on velocity.
    cases: [CO velocity K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: It beats the other baselines on velocity.
    cases: [CO velocity K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]
  - text: On direction, all modules together beat either alone, and none.
    cases: [CO direction K=2]
    better: orthoschema
    than: [orthoschema (base), orthoschema (orthogonality-only), orthoschema (head-only)]
  - text: An orthogonality weight of 0.05 beats a much smaller or larger one.
    cases: [CO direction K=2]
    better: orthoschema
    than: [orthoschema (orthogonality_weight=0.001), orthoschema (orthogonality_weight=0.5)]
  - text: Retaining 30% of the features beats a tenth, and all.
    cases: [CO direction K=2]
    better: orthoschema
    than: [orthoschema (retention=0.1), orthoschema (retention=1)]
  - text: More training days give better scores.
    cases: [CO direction K=2]
    better: orthoschema
    than: [orthoschema (training_days=1)]
  - text: The heads read distinct features, and adjacent days lie close (Figures 6 and 7).
  - text: On direction, the orthogonality loss alone helps.
    cases: [CO direction K=2]
    better: orthoschema (orthogonality-only)
    than: [orthoschema (base)]
  - text: On direction, the identity head alone helps.
    cases: [CO direction K=2]
    better: orthoschema (head-only)
    than: [orthoschema (base)]
  - text: On velocity, all modules together beat either alone, and none.
    cases: [CO velocity K=2]
    better: orthoschema
    than: [orthoschema (base), orthoschema (orthogonality-only), orthoschema (head-only)]
  - text: With one model for each target, it still improves the RNN on velocity.
    cases: [CO velocity K=2]
    better: orthoschema (single-task)
    than: [multitask (single-task)]
  - text: At five shots, it improves the RNN on direction.
    cases: [CO direction K=5]
    better: orthoschema
    than: [multitask]
  - text: Across subjects, it improves the CNN on direction.
    cases: [C to T direction K=2]
    better: orthoschema (cnn)
    than: [multitask (cnn)]
  - text: Across subjects, at five shots, it improves the MLP on velocity.
    cases: [C to T velocity K=5]
    better: orthoschema (mlp)
    than: [multitask (mlp)]
  - text: From centre-out to random targets, it improves the CNN on velocity.
    cases: [CO to RT velocity K=2]
    better: orthoschema (cnn)
    than: [multitask (cnn)]
  - text: It beats Cycle-GAN and STNDT on direction.
    cases: [CO direction K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: It beats the other baselines on direction.
    cases: [CO direction K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]
  - text: It beats Cycle-GAN and STNDT on position.
    cases: [CO position K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: It beats the other baselines on position.
    cases: [CO position K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]
  - text: It beats Cycle-GAN and STNDT on acceleration.
    cases: [CO acceleration K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: It beats the other baselines on acceleration.
    cases: [CO acceleration K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]
  - text: Across subjects, it beats Cycle-GAN and STNDT on velocity.
    cases: [C to T velocity K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: Across subjects, it beats the other baselines on velocity.
    cases: [C to T velocity K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]
  - text: Across tasks, it beats Cycle-GAN and STNDT on velocity.
    cases: [CO to RT velocity K=2]
    better: orthoschema
    than: [cyclegan (few-shot), stndt]
  - text: Across tasks, it beats the other baselines on velocity.
    cases: [CO to RT velocity K=2]
    better: orthoschema
    than: [rrr, lfads (few-shot), nomad (few-shot), uncertainty, gradnorm]

items:
  - {title: "Table 1, across days", files: ["tables/table-1-*"]}
  - {title: "Table 2, across subjects", files: ["tables/table-2"]}
  - {title: "Table 3, across tasks", files: ["tables/table-3*"]}
  - {title: "Table 4, the baselines", files: ["tables/table-4*"]}
  - {title: "Figure 2, each variable within a day", files: ["figures/same-day-scores", "figures/same-day-traces-*"]}
  - {title: "Figure 4, the ablation", files: ["figures/days-2-ablation", "tables/days-2-ablation-*"]}
  - {title: "Figure 5, the sweeps", files: ["figures/days-2-sensitivity-*"]}
  - {title: "Figure 6, feature importance", files: ["figures/days-2-importance"]}
  - {title: "Figure 7, t-SNE of the recordings", files: ["figures/days-2-recordings-tsne"]}
  - {title: "Appendix Figure 3, training days", files: ["figures/days-2-sensitivity-*"],
    note: The appendix could not be obtained. The numbers of days are ours.}
  - {title: "Appendix Figure 4, one target at a time", files: ["tables/days-2-ablation-*"]}
  - {title: The baselines across subjects and tasks, files: [tables/subject-2-summary, tables/co-to-rt-2-summary]}
  - {title: A larger gain at two shots than at five, files: ["tables/table-1-*"], note: It gets no verdict. Compare the columns.}
  - {title: Added training time, note: docs/performance.md has it. That of transfer is not measured apart.}
  - {title: Figures 1 and 3, note: Schematics.}
