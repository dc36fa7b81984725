# Findings that do not fail the gate. Remove an entry to make it count again.
version: 1
findings:
  - id: "8d3b758d66"
    status: accepted
    reason: "kept for the test"
    target: "t"
    summary: "abort in LLVMFuzzerTestOneInput"
    signature: "abort | LLVMFuzzerTestOneInput | t.c | abort();"
    input_base64: "YQ=="
    signature_version: 1
