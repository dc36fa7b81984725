#include <lhasa.h>
#include <stdint.h>
#include <string.h>

/* A few bytes can unpack to gigabytes, so only the start of each member is read. */
enum { MEMBER_BYTES = 1 << 16 };

struct rest {
    const uint8_t *data;
    size_t size;
};

static int take(void *handle, void *buffer, size_t wanted) {
    struct rest *rest = handle;
    size_t count = wanted < rest->size ? wanted : rest->size;
    if (count)
        memcpy(buffer, rest->data, count);
    rest->data += count;
    rest->size -= count;
    return (int)count;
}

static int skip(void *handle, size_t count) {
    struct rest *rest = handle;
    if (count > rest->size)
        return 0;
    rest->data += count;
    rest->size -= count;
    return 1;
}

/* Lists an archive, and unpacks its members in memory. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const LHAInputStreamType type = {.read = take, .skip = skip};
    static uint8_t member[MEMBER_BYTES];
    struct rest rest = {data, size};
    LHAInputStream *stream = lha_input_stream_new(&type, &rest);
    LHAReader *reader = lha_reader_new(stream);
    while (lha_reader_next_file(reader))
        lha_reader_read(reader, member, sizeof member);
    lha_reader_free(reader);
    lha_input_stream_free(stream);
    return 0;
}
