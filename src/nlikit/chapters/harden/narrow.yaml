pairs:
  replay: 3600
  true clauses: 1600
  unsupported clauses: 400
  typos: 300
  swap: 2000
  roles: 800
  modifiers: 400
  frames: 400
  antonyms: 400
top_layers: 2
training: {epochs: 1, batch: 32, rate: 2.0e-4, checks: 1}
share: 1
