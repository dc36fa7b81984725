# Findings that do not fail the gate. Remove an entry to make it count again.
version: 1
findings:
  - id: "eec78fcafe"
    status: accepted
    reason: "sizes have no sign"
    target: "t"
    summary: "different-result, measure: value is -1 in l, 1 in r"
    signature: "divergence | target t | measure with size a number: value differs in r"
    input_base64: "eyJqc29ucnBjIjoiMi4wIiwiaWQiOjEsIm1ldGhvZCI6Im1lYXN1cmUiLCJwYXJhbXMiOnsic2l6ZSI6LTF9fQo="
    signature_version: 1
