version: 1
time: 1m30s
routes: {memory: security}
audit: {backend: {command: [agent]}, workers: 2}
defaults: &shared {timeout: 2s, sanitizers: [address]}
targets:
  a: {<<: *shared, sources: [a.c], cflags: -O1 -g, env: {A: b}, metrics: {m: {min: 0.5}}}
  b: {command: [./b, "@@"], compare: [c], retention: {max_size: 1MiB}}
  c: {command: ./c, posture: held, reason: later}
  d: {model: d.lua, implementations: {one: [serve]}}
