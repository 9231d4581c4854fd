# The accuracies in the supplement to the ResTL paper. A row with no values is ours alone.
paper: An et al., arXiv 2405.19346 (the supplement)
cases:
  A01: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A01}
  A02: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A02}
  A03: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A03}
  A04: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A04}
  A05: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A05}
  A06: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A06}
  A07: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A07}
  A08: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A08}
  A09: {dataset: iv-2a, source: bci-iv-2a, target: imagery, recording: A09}
  2a mean: {dataset: iv-2a, source: bci-iv-2a, target: imagery, days: new}
  B01: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B01}
  B02: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B02}
  B03: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B03}
  B04: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B04}
  B05: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B05}
  B06: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B06}
  B07: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B07}
  B08: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B08}
  B09: {dataset: iv-2b, source: bci-iv-2b, target: imagery, recording: B09}
  2b mean: {dataset: iv-2b, source: bci-iv-2b, target: imagery, days: new}

tables:
  table-1:
    title: Table 1, on BCI Competition IV 2a. The leaky rows adapt to the rest that the paper uses.
    cases: [A01, A02, A03, A04, A05, A06, A07, A08, A09, 2a mean]
    metrics: [score]
    percent: [score]
    rows:
      deepconvnet: [33.85, 28.65, 39.06, 30.38, 26.39, 31.08, 31.25, 35.07, 38.54, 32.70]
      eegnet: [53.76, 39.54, 54.88, 43.02, 51.80, 48.96, 60.70, 61.38, 47.82, 51.32]
      hscnn: [43.32, 29.95, 50.00, 35.64, 30.94, 39.85, 36.88, 42.33, 44.55, 39.27]
      cram: [61.02, 42.35, 73.11, 50.43, 50.74, 51.48, 67.26, 69.72, 66.85, 59.22]
      jeon: [63.46, 44.95, 73.08, 46.39, 50.72, 56.01, 65.87, 66.35, 58.41, 58.36]
      gcram: [61.43, 42.70, 71.72, 51.80, 55.83, 52.48, 68.07, 69.95, 67.04, 60.11]
      conformer: [58.89, 43.75, 74.04, 45.43, 52.88, 52.64, 64.18, 70.91, 61.30, 58.23]
      eegnet-bcm: &eegnet-bcm-2a [54.79, 47.13, 69.37, 47.92, 61.32, 53.24, 62.28, 61.88, 64.11, 58.00]
      eegnet-bcm (leaky): *eegnet-bcm-2a
      cram-bcm: &cram-bcm-2a [64.73, 44.41, 77.21, 52.85, 56.83, 53.41, 67.65, 73.60, 65.65, 61.82]
      cram-bcm (leaky): *cram-bcm-2a
      conformer-bcm: &conformer-bcm-2a [65.38, 45.91, 79.81, 50.72, 55.53, 52.16, 66.59, 75.72, 68.27, 62.23]
      conformer-bcm (leaky): *conformer-bcm-2a
      eegnet-restl: &eegnet-restl-2a [72.17, 54.63, 69.29, 52.22, 54.57, 56.55, 65.92, 70.25, 63.04, 62.07]
      eegnet-restl (leaky): *eegnet-restl-2a
      eegnet-restl (unadapted): []
      conformer-restl: &conformer-restl-2a [63.94, 46.63, 81.25, 51.44, 65.87, 57.45, 69.47, 79.33, 70.43, 65.09]
      conformer-restl (leaky): *conformer-restl-2a
      conformer-restl (unadapted): []
      min2net: []
      riemann: []
      riemann (leaky): []
  table-2:
    title: Table 2, on BCI Competition IV 2b. The leaky rows adapt to the rest that the paper uses.
    cases: [B01, B02, B03, B04, B05, B06, B07, B08, B09, 2b mean]
    metrics: [score]
    percent: [score]
    rows:
      deepconvnet: [72.45, 60.54, 56.70, 75.70, 75.10, 64.96, 72.94, 66.35, 70.39, 68.35]
      eegnet: [67.25, 54.75, 67.42, 69.97, 73.78, 61.25, 74.83, 73.83, 67.25, 67.81]
      hscnn: [67.64, 60.66, 54.90, 74.47, 73.76, 69.65, 69.35, 68.19, 78.06, 68.52]
      cram: [66.58, 52.50, 53.58, 78.72, 70.80, 61.42, 74.33, 70.58, 70.67, 66.58]
      jeon: [71.42, 58.42, 65.83, 68.33, 77.10, 70.17, 77.08, 75.17, 74.00, 70.84]
      min2net: [68.25, 67.00, 56.17, 77.07, 78.88, 70.42, 76.33, 72.92, 59.17, 69.58]
      gcram: [69.25, 59.67, 59.42, 86.32, 73.55, 66.75, 68.33, 76.25, 70.25, 69.98]
      conformer: [70.25, 57.25, 54.58, 80.77, 71.97, 63.25, 68.58, 71.67, 75.75, 68.23]
      eegnet-bcm: &eegnet-bcm-2b [69.42, 55.00, 66.67, 78.72, 72.78, 67.17, 72.50, 75.50, 66.75, 69.39]
      eegnet-bcm (leaky): *eegnet-bcm-2b
      cram-bcm: &cram-bcm-2b [64.92, 56.42, 62.83, 85.35, 75.15, 66.08, 74.25, 75.00, 74.75, 70.53]
      cram-bcm (leaky): *cram-bcm-2b
      conformer-bcm: &conformer-bcm-2b [70.75, 60.75, 60.58, 86.60, 73.87, 69.33, 71.42, 72.55, 76.33, 71.38]
      conformer-bcm (leaky): *conformer-bcm-2b
      eegnet-restl: &eegnet-restl-2b [72.33, 59.42, 61.58, 89.60, 79.12, 72.08, 78.25, 74.92, 70.83, 73.13]
      eegnet-restl (leaky): *eegnet-restl-2b
      eegnet-restl (unadapted): []
      conformer-restl: &conformer-restl-2b [74.00, 58.00, 62.50, 90.33, 76.43, 73.75, 71.67, 78.67, 78.50, 73.76]
      conformer-restl (leaky): *conformer-restl-2b
      conformer-restl (unadapted): []
      riemann: []
      riemann (leaky): []

claims:
  - text: On 2a, ResTL improves EEGNet.
    cases: [2a mean]
    better: eegnet-restl
    than: [eegnet]
  - text: On 2a, ResTL improves Conformer.
    cases: [2a mean]
    better: conformer-restl
    than: [conformer]
  - text: On 2a, ResTL improves Conformer, given the paper's leaky rest.
    cases: [2a mean]
    better: conformer-restl (leaky)
    than: [conformer]
  - text: On 2a, Conformer-ResTL beats the networks that use no rest.
    cases: [2a mean]
    better: conformer-restl
    than: [deepconvnet, eegnet, cram, jeon, gcram, conformer]
  - text: On 2a, Conformer-ResTL beats HS-CNN and BCM.
    cases: [2a mean]
    better: conformer-restl
    than: [hscnn, eegnet-bcm, cram-bcm, conformer-bcm]
  - text: On 2a, adapting to a person's rest improves the model.
    cases: [2a mean]
    better: conformer-restl
    than: [conformer-restl (unadapted)]
  - text: On 2b, ResTL improves EEGNet.
    cases: [2b mean]
    better: eegnet-restl
    than: [eegnet]
  - text: On 2b, ResTL improves Conformer.
    cases: [2b mean]
    better: conformer-restl
    than: [conformer]
  - text: On 2b, ResTL improves Conformer, given the paper's leaky rest.
    cases: [2b mean]
    better: conformer-restl (leaky)
    than: [conformer]
  - text: On 2b, Conformer-ResTL beats the networks that use no rest.
    cases: [2b mean]
    better: conformer-restl
    than: [deepconvnet, eegnet, cram, jeon, min2net, gcram, conformer]
  - text: On 2b, Conformer-ResTL beats HS-CNN and BCM.
    cases: [2b mean]
    better: conformer-restl
    than: [hscnn, eegnet-bcm, cram-bcm, conformer-bcm]
  - text: On 2b, adapting to a person's rest improves the model.
    cases: [2b mean]
    better: conformer-restl
    than: [conformer-restl (unadapted)]
  - text: On 2a, ResTL improves EEGNet, given the paper's leaky rest.
    cases: [2a mean]
    better: eegnet-restl (leaky)
    than: [eegnet]
  - text: On 2b, ResTL improves EEGNet, given the paper's leaky rest.
    cases: [2b mean]
    better: eegnet-restl (leaky)
    than: [eegnet]

items:
  - {title: "Table 1, BCI Competition IV 2a", files: ["tables/table-1", "figures/iv-2a-accuracy-imagery"]}
  - {title: "Table 2, BCI Competition IV 2b", files: ["tables/table-2", "figures/iv-2b-accuracy-imagery"]}
  - {title: A gain for nearly every person, files: ["tables/*-accuracy-imagery", "tables/*-tests-by-person-*"],
    note: The verdicts are on means.}
  - {title: Algorithm 1, files: ["figures/*-made-signals", "tables/*-rest-imagery"], note: These show its signals and its gain.}
  - {title: The main paper's tables and figures, note: Only the supplement is covered.}
