pairs:
  replay: 3000
  wide replay: 1800
  true clauses: 1400
  unsupported clauses: 800
  swap: 2000
  roles: 500
  modifiers: 300
  frames: 300
  relatives: 600
  conjuncts: 300
  connectives: 600
  entailed overlap: 400
  vitaminc: 4500
  anli: 0  # Its licence is non-commercial. Chapter 8 takes 1500.
  wanli: 1000
  litl_baseline: 700
  litl_lots: 700
  litl_litl: 700
training: {epochs: 1, batch: 32, rate: 2.0e-4, checks: 1, precision: mixed}
