# yaml-language-server: $schema=scenario.schema.json
# A helper turns two dice to sixes. When only two are kept, that makes every difficulty up to 12
# certain, so no such roll is ever in doubt while a helper stands by.

name: What a helper does to a keep-2 roll

pool:
  roll: 4
  keep: 2
  difficulty: 8
  helpers: 0

sweep:
  pool.difficulty: 8..12
  pool.helpers: 0..1
