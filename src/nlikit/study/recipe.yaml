pairs:
  replay: 2400
  true clauses: 1000
  unsupported clauses: 200
  swap: 1200
  roles: 800
  modifiers: 400
  frames: 400
  antonyms: 400
top_layers: 2
training: {epochs: 1, batch: 32, rate: 1.0e-4, checks: 1}
