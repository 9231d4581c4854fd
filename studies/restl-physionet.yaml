# The ResTL comparison on PhysioNet's first 18 people, who imagine moving the left or right fist.
# It downloads 140 MB, and takes about 40 minutes on two cores.
name: restl-physionet
seeds: 1
reference: eegnet-restl
data:
  source:
    physionet-mi: {subjects: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18]}
protocol:
  kind: cross-subject
  calibration: 0.34         # The first run gives rest, and the other two are scored.
  window: {from: start_time, offset_ms: 500, length_ms: 3000}
methods: [eegnet]

datasets:
  everyone:
    methods:
      - riemann: {variants: {leaky: {split: interleaved}}}
      - eegnet: {variants: {8-30 Hz: {band_hz: [8, 30]}}}
      - eegnet-bcm: {variants: {leaky: {split: interleaved}}}
      - eegnet-restl:
          variants:
            leaky: {split: interleaved}
            from-noise: {start_from: noise}
            moments-kept: {adapt_moments: false}
  four:                     # The slower networks, on evenly spaced folds.
    protocol: {held_out: [S003, S008, S013, S018]}
    methods:
      [riemann, eegnet, deepconvnet, conformer, hscnn, cram, gcram, jeon, min2net, eegnet-bcm,
       cram-bcm, conformer-bcm, eegnet-restl, conformer-restl]
