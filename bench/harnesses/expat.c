#include <expat.h>
#include <stdint.h>

static void on_start(void *user, const XML_Char *name, const XML_Char **attributes) {
    (void)user, (void)name, (void)attributes;
}

static void on_end(void *user, const XML_Char *name) {
    (void)user, (void)name;
}

static void on_text(void *user, const XML_Char *text, int length) {
    (void)user, (void)text, (void)length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    XML_Parser parser = XML_ParserCreateNS(NULL, '!');
    XML_SetHashSalt(parser, 0x5eed);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_Parse(parser, (const char *)data, (int)size, 1);
    XML_ParserFree(parser);
    return 0;
}
