# Findings that do not fail the gate. Remove an entry to make it count again.
version: 1
findings:
  - id: "521f6c1604"
    status: accepted
    reason: "kept for the test"
    target: "t"
    summary: "heap-buffer-overflow, read of 1 in peek"
    signature: "out-of-bounds read | peek < name < LLVMFuzzerTestOneInput | t.c | sink=data[at];/*trustsitscaller*/"
    input_base64: "YQ=="
    signature_version: 1
