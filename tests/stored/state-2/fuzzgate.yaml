version: 1
time: 2s
flaky: warn
routes: {abort: fixer}
ignore_paths: [docs/]
audit: {backend: {command: [echo, '{"reports": [{"file": "t.c", "line": 8, "text": "it aborts"}]}']}, max_calls: 1}
defaults: {timeout: 5s}
targets:
  t:
    title: a stored target
    tags: [old]
    sources: [t.c]
    dict: t.dict
    sanitizers: [address, undefined]
    max_len: 2
    retention: {max_count: 100}
