#include "triage/debug_form.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "drivers/environment.h"

enum { WRITTEN_MAX_BYTES = 1 << 26, SHOWN_MAX_BYTES = 1 << 13 };

static const double patience_seconds = 0.5;

/* With this variable, libfuzzer-sys writes the value and leaves the harness's body out. */
const char *debug_form(struct arena *arena, const struct build *build,
                       const struct sequence *sequence) {
    const char *folder;
    struct error ignored;
    if (build->target->kind != KIND_CARGO || !sequence->count ||
        !folder_make_temporary(arena, &folder, &ignored))
        return NULL;
    const char *input = path_join(arena, folder, "input"),
               *output = path_join(arena, folder, "form");
    struct launch launch = {variant_command(arena, &build->variants[build->variant_count - 1]),
                            .for_target = true};
    struct task task = {0};
    struct bytes form = {0};
    strings_add(arena, &launch.argv, input);
    strings_add(arena, &launch.environment,
                arena_printf(arena, "RUST_LIBFUZZER_DEBUG_PATH=%s", output));
    environment_whole(arena, build->target, PURPOSE_PROBE, &launch.environment);
    if (file_replace_lazily(input, sequence->items[sequence->count - 1], &ignored) &&
        task_run(&task, launch, now() + patience_seconds, &ignored))
        form = bytes_trim(file_contents(arena, output, WRITTEN_MAX_BYTES));
    buffer_release(&task.output);
    path_remove(folder);
    if (!form.size || (form.data[0] == '[' && !bytes_contain(form, "\n")))
        return NULL;
    return form.size > SHOWN_MAX_BYTES
               ? arena_printf(arena, "%.*s\n...", SHOWN_MAX_BYTES, form.data)
               : arena_copy(arena, form);
}
