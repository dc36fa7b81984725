version: 1
time: 10s
targets:
  review:
    model: fuzz/review.lua
    implementations:
      python: [python3, py/serve.py]
      node: [node, js/serve.js]
