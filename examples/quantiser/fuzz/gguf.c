#include "gguf.h"

#include <fuzzgate.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct gguf_header header, again;
    bool valid = gguf_read_header(data, size, &header);
    fuzzgate_count("header", valid);
    if (!valid)
        return 0;
    if (header.tensors && header.pairs)
        FUZZGATE_MUST_REACH("a tensor behind metadata");
    FUZZGATE_CHECK("the data follows the header", header.data_offset >= header.size);
    FUZZGATE_CHECK("the header is enough", gguf_read_header(data, header.size, &again));
    FUZZGATE_CHECK("a cut header is refused", !gguf_read_header(data, header.size - 1, &again));
    return 0;
}
