version: 1
findings:
  - {id: "0123456789", status: accepted, reason: later, until: 2030-01-01, input_base64: YQ==}
  - {id: "abcdef0123", status: rejected, reason: harness}
