/* honggfuzz. */
#include "base/files.h"
#include "base/text.h"
#include "drivers/environment.h"
#include "drivers/guest.h"

#include <inttypes.h>
#include <signal.h>

static bool prepare(struct guest *guest, struct lane *lane, struct arena *arena,
                    struct launch *launch, struct error *error) {
    const struct target *target = guest->assignment.build->target;
    struct strings *argv = &launch->argv;
    (void)error;
    lane->kept = guest->inputs;
    lane->crashes = lane->folder;
    STRINGS_ADD(arena, argv, "honggfuzz", "--input", guest->inputs, "--workspace", lane->folder,
                "--threads", "1", "--persistent", "--verbose", "--tmout_sigvtalrm", "--timeout",
                arena_printf(arena, "%d", (int)(guest->hang_limit + 0.999)));
    if (guest->assignment.shares)
        STRINGS_ADD(arena, argv, "--dynamic_input", guest->news);
    if (target->max_len)
        STRINGS_ADD(arena, argv, "--max_file_size",
                    arena_printf(arena, "%" PRIu64, target->max_len));
    if (guest->dictionary)
        STRINGS_ADD(arena, argv, "--dict", guest->dictionary);
    if (guest->assignment.runs)
        STRINGS_ADD(arena, argv, "--iterations",
                    arena_printf(arena, "%" PRIu64, guest_runs_left(guest)));
    STRINGS_ADD(arena, argv, "--", guest->variant->binary);
    environment_whole(arena, target, PURPOSE_ABORT, &launch->environment);
    return true;
}

/* "SIGABRT.PC.7ffff7d3e.STACK.1b2f.CODE.-6.ADDR.0.INSTR.mov.fuzz" */
static bool classify(const char *name, struct bytes log, struct incident *incident) {
    (void)log;
    incident->wait_status = text_starts(name, "SIGSEGV") ? SIGSEGV : SIGABRT;
    incident->cause = text_starts(name, "SIGVTALRM") ? CAUSE_HANG : CAUSE_DEATH;
    return text_ends(name, ".fuzz");
}

static bool open_honggfuzz(const struct assignment *assignment, void **fuzzer,
                           struct error *error) {
    static const struct guest_engine engine = {ENGINE_HONGGFUZZ,
                                               SIGINT,
                                               .reads_news = true,
                                               .prepare = prepare,
                                               .read_line = progress_of_honggfuzz,
                                               .classify = classify};
    return guest_open(&engine, assignment, fuzzer, error);
}

const struct driver honggfuzz_driver = {"honggfuzz", .reviewed = true, .open = open_honggfuzz,
                                        GUEST_OPERATIONS};
