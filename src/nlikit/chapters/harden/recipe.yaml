pairs:
  replay: 3000
  wide replay: 2400
  true clauses: 1600
  unsupported clauses: 600
  other sentences: 200
  typos: 200
  surface: 100
  swap: 2000
  roles: 600
  modifiers: 300
  frames: 400
  relatives: 800
  conjuncts: 400
  connectives: 800
  entailed overlap: 400
  antonyms: 400
training: {epochs: 1, batch: 32, rate: 2.0e-4, checks: 1, precision: mixed}
