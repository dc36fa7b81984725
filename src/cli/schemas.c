#include "cli/cli.h"

extern const char receipt_schema_text[];

enum status command_schema(struct call *call) {
    int of_receipt;
    if (!call_choice(call, "the schema", call->arguments.items[0],
                     (const char *[]){"config", "receipt", NULL}, &of_receipt))
        return STATUS_ERROR;
    json_decref(call->document);
    call->document = of_receipt ? json_loads(receipt_schema_text, 0, NULL) : config_json_schema();
    call->options.json = true;
    return STATUS_PASS;
}
