/* honggfuzz. */
#include "base/text.h"
#include "runner/external.h"

#include <signal.h>

static bool prepare(struct external_run *external, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = external->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    STRINGS_ADD(arena, argv, "honggfuzz", "--input", external->inputs, "--workspace", lane->folder,
                "--threads", "1", "--persistent", "--verbose", "--tmout_sigvtalrm", "--timeout",
                arena_printf(arena, "%d", (int)(external->hang_limit + 0.999)));
    if (external->assignment.shares)
        STRINGS_ADD(arena, argv, "--dynamic_input", external->news);
    if (target->only_ascii)
        strings_add(arena, argv, "--only_printable");
    external_add_count(arena, argv, "--max_file_size", target->max_len);
    if (external->dictionary)
        STRINGS_ADD(arena, argv, "--dict", external->dictionary);
    external_add_count(arena, argv, "--iterations", external_runs_left(external));
    STRINGS_ADD(arena, argv, "--", external->variant->binary);
    return true;
}

/* "SIGABRT.PC.7ffff7d3e.STACK.1b2f.CODE.-6.ADDR.0.INSTR.mov.fuzz" */
static bool classify(const char *name, struct bytes log, struct engine_crash *crash) {
    (void)log;
    crash->wait_status = text_starts(name, "SIGSEGV") ? SIGSEGV : SIGABRT;
    crash->cause = text_starts(name, "SIGVTALRM") ? CAUSE_HANG : CAUSE_DEATH;
    return text_ends(name, ".fuzz");
}

static const struct external_engine engine = {SIGINT,
                                              PURPOSE_ABORT,
                                              .reads_news = true,
                                              .prepare = prepare,
                                              .read_line = progress_of_honggfuzz,
                                              .classify = classify};

const struct driver honggfuzz_driver = {"honggfuzz", ENGINE_HONGGFUZZ, .external = &engine,
                                        .reviewed = true, EXTERNAL_OPERATIONS};
