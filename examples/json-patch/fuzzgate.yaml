# Needs Debian's python3-jsonpatch, and `npm install` in this folder.
version: 1
time: 60s
targets:
  patch:
    model: patch.lua
    implementations:
      jsonpatch: [/usr/bin/python3, serve.py]
      fast-json-patch: [node, serve.js]
