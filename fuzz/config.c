/* fuzzgate.yaml and known.yaml. */
#include "checks.h"

#include "config/config.h"
#include "config/discover.h"
#include "config/known.h"

/* The real one starts the model's player, and would link most of the program. */
const struct kind_discovery model_discovery;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct config config;
    struct known known;
    struct error error = {0};
    bool ok = config_parse(&arena, "fuzzgate.yaml", INPUT, &config, &error);
    FUZZGATE_CHECK("refusal", is_explained(ok, &error));
    for (size_t i = 0; ok && i < config.targets.count; i++)
        FUZZGATE_CHECK("names-are-no-paths", !strchr(config.targets.items[i]->name, '/'));
    ok = known_parse(&arena, INPUT, &known, &error);
    FUZZGATE_CHECK("refusal", is_explained(ok, &error));
    for (size_t i = 0; ok && i < known.count; i++)
        FUZZGATE_CHECK("entries-are-found",
                       known_find(&known, known.items[i].id) == &known.items[i]);
    arena_release(&arena);
    return 0;
}
