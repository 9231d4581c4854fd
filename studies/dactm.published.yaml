# The means in the DACTM paper. A row with no values is ours alone.
paper: Jiang, Han and Zhang
cases:
  Chewie 10-07: {dataset: chewie, source: ma-2023, target: direction, recording: 20161007,
    trained_on: &chewie 20160927+20160928+20160929+20160930}
  Chewie 10-11: {dataset: chewie, source: ma-2023, target: direction, recording: 20161011, trained_on: *chewie}
  Chewie 10-12: {dataset: chewie, source: ma-2023, target: direction, recording: 20161012, trained_on: *chewie}
  Chewie 10-13: {dataset: chewie, source: ma-2023, target: direction, recording: 20161013, trained_on: *chewie}
  Chewie 11-02: {dataset: chewie, source: ma-2023, target: direction, recording: 20161102, trained_on: *chewie}
  Chewie 11-03: {dataset: chewie, source: ma-2023, target: direction, recording: 20161103, trained_on: *chewie}
  Chewie 11-04: {dataset: chewie, source: ma-2023, target: direction, recording: 20161104, trained_on: *chewie}
  Chewie median: {dataset: chewie, source: ma-2023, target: direction, days: new, median: true}
  Chewie mean: {dataset: chewie, source: ma-2023, target: direction, days: new}
  Jango 08-08: {dataset: jango, source: ma-2023, target: direction, recording: 20150808,
    trained_on: &jango 20150730+20150731+20150801+20150805}
  Jango 08-09: {dataset: jango, source: ma-2023, target: direction, recording: 20150809, trained_on: *jango}
  Jango 08-20: {dataset: jango, source: ma-2023, target: direction, recording: 20150820, trained_on: *jango}
  Jango 08-24: {dataset: jango, source: ma-2023, target: direction, recording: 20150824, trained_on: *jango}
  Jango 08-25: {dataset: jango, source: ma-2023, target: direction, recording: 20150825, trained_on: *jango}
  Jango 08-26: {dataset: jango, source: ma-2023, target: direction, recording: 20150826, trained_on: *jango}
  Jango 08-27: {dataset: jango, source: ma-2023, target: direction, recording: 20150827, trained_on: *jango}
  Jango 08-28: {dataset: jango, source: ma-2023, target: direction, recording: 20150828, trained_on: *jango}
  Jango 08-31: {dataset: jango, source: ma-2023, target: direction, recording: 20150831, trained_on: *jango}
  Jango 09-05: {dataset: jango, source: ma-2023, target: direction, recording: 20150905, trained_on: *jango}
  Jango 09-06: {dataset: jango, source: ma-2023, target: direction, recording: 20150906, trained_on: *jango}
  Jango 09-08: {dataset: jango, source: ma-2023, target: direction, recording: 20150908, trained_on: *jango}
  Jango 10-29: {dataset: jango, source: ma-2023, target: direction, recording: 20151029, trained_on: *jango}
  Jango 11-02: {dataset: jango, source: ma-2023, target: direction, recording: 20151102, trained_on: *jango}
  Jango median: {dataset: jango, source: ma-2023, target: direction, days: new, median: true}
  Jango mean: {dataset: jango, source: ma-2023, target: direction, days: new}

tables:
  table-1:
    title: Table I, on Chewie's centre-out days, as the paper's own are not public.
    cases:
      [Chewie 10-07, Chewie 10-11, Chewie 10-12, Chewie 10-13, Chewie 11-02, Chewie 11-03,
       Chewie 11-04, Chewie median, Chewie mean]
    metrics: [score]
    rows:
      ctm: []
      lstm: []
      taff: []
      dactm (B): []
      sdactm (H): []
      ensemble (B C): []
      ensemble (G H): []
      ensemble (A B C): []
      lda: []
  table-2:
    title: Table II, the ablation, on Chewie's centre-out days.
    cases: [Chewie median, Chewie mean]
    metrics: [score]
    rows:
      dactm (B no-drift): []
      dactm (B): []
  table-3:
    title: Table III. The paper does not say which variants are its single models and its pair of DACTMs.
    cases:
      [Jango 08-08, Jango 08-09, Jango 08-20, Jango 08-24, Jango 08-25, Jango 08-26, Jango 08-27,
       Jango 08-28, Jango 08-31, Jango 09-05, Jango 09-06, Jango 09-08, Jango 10-29, Jango 11-02,
       Jango median, Jango mean]
    metrics: [score]
    rows:
      ctm:
        [0.879, 0.714, 0.718, 0.743, 0.620, 0.627, 0.623, 0.645, 0.710, 0.493, 0.551, 0.344, 0.634,
         0.551, 0.637, 0.632]
      lstm:
        [0.890, 0.689, 0.853, 0.722, 0.532, 0.612, 0.514, 0.633, 0.577, 0.370, 0.575, 0.344, 0.590,
         0.565, 0.603, 0.605]
      taff:
        [0.982, 0.814, 0.981, 0.910, 0.738, 0.704, 0.668, 0.744, 0.719, 0.465, 0.665, 0.541, 0.806,
         0.626, 0.732, 0.740]
      dactm (B):
        [0.962, 0.870, 0.950, 0.898, 0.832, 0.891, 0.897, 0.923, 0.792, 0.619, 0.749, 0.497, 0.875,
         0.702, 0.862, 0.818]
      sdactm (H):
        [0.955, 0.895, 0.980, 0.835, 0.751, 0.881, 0.842, 0.894, 0.725, 0.584, 0.700, 0.580, 0.838,
         0.650, 0.831, 0.794]
      ensemble (B C):
        [0.973, 0.872, 0.955, 0.902, 0.821, 0.906, 0.908, 0.924, 0.794, 0.624, 0.749, 0.566, 0.882,
         0.693, 0.871, 0.826]
      ensemble (G H):
        [0.976, 0.894, 0.974, 0.881, 0.797, 0.902, 0.890, 0.918, 0.789, 0.555, 0.731, 0.636, 0.870,
         0.722, 0.873, 0.824]
      ensemble (A B C):
        [0.973, 0.874, 0.943, 0.893, 0.838, 0.919, 0.904, 0.905, 0.838, 0.665, 0.791, 0.572, 0.888,
         0.727, 0.879, 0.838]
      lda: []

claims:
  - text: On Jango, DACTM beats the plain CTM and the LSTM.
    cases: [Jango mean]
    better: dactm (B)
    than: [ctm, lstm]
  - text: On Jango, DACTM beats TAFF.
    cases: [Jango mean]
    better: dactm (B)
    than: [taff]
  - text: On Jango, S-DACTM beats the plain CTM and the LSTM.
    cases: [Jango mean]
    better: sdactm (H)
    than: [ctm, lstm]
  - text: On Jango, the ensemble of three is the best.
    cases: [Jango mean]
    better: ensemble (A B C)
    than: [ctm, lstm, dactm (B), sdactm (H), ensemble (B C), ensemble (G H)]
  - text: On Jango, two spiking models do better than one.
    cases: [Jango mean]
    better: ensemble (G H)
    than: [sdactm (H)]
  - text: On centre-out reaching (Chewie's, in place of the paper's), DACTM beats the CTM and the LSTM.
    cases: [Chewie mean]
    better: dactm (B)
    than: [ctm, lstm]
  - text: On the same days, the drift modules help.
    cases: [Chewie mean]
    better: dactm (B)
    than: [dactm (B no-drift)]
  - text: On Jango, S-DACTM beats TAFF.
    cases: [Jango mean]
    better: sdactm (H)
    than: [taff]
  - text: On Jango, one DACTM is ahead of one S-DACTM.
    cases: [Jango mean]
    better: dactm (B)
    than: [sdactm (H)]
  - text: On Jango, DACTM's median is above the CTM's and the LSTM's.
    cases: [Jango median]
    better: dactm (B)
    than: [ctm, lstm]
  - text: On Chewie's days, DACTM beats TAFF.
    cases: [Chewie mean]
    better: dactm (B)
    than: [taff]
  - text: On Chewie's days, S-DACTM beats the CTM and the LSTM. The paper's own table has it below the CTM.
    cases: [Chewie mean]
    better: sdactm (H)
    than: [ctm, lstm]
  - text: On Chewie's days, the ensemble of three is the best.
    cases: [Chewie mean]
    better: ensemble (A B C)
    than: [ctm, lstm, dactm (B), sdactm (H), ensemble (B C), ensemble (G H)]

items:
  - {title: "Table I", files: ["tables/table-1"], note: Chewie's days stand in for the paper's private ones.}
  - {title: "Table II", files: ["tables/table-2"], note: On Chewie's days.}
  - {title: "Table III", files: ["tables/table-3"]}
  - {title: "Figures 2 and 4, accuracy over days", files: ["figures/*-accuracy-direction"]}
  - {title: "Figure 3, the ablation over days", files: ["figures/chewie-ablation-direction"]}
  - {title: "Paired t-tests", files: ["tables/*-tests-*"], note: The paper's are for a day that is not public.}
  - {title: Figure 1, note: A schematic.}
  - {title: Cost against a transformer; neuromorphic use, note: The paper measures neither.}
