#include "runner/allocation_stacks.h"

#include "base/environment.h"
#include "base/text.h"

static bool heads_allocation_stack(struct bytes line) {
    return bytes_start(line, "Direct leak of ") ||
           (bytes_contain(line, "ERROR: AddressSanitizer: ") &&
            (bytes_contain(line, "requested allocation size") ||
             bytes_contain(line, "out of memory") || bytes_contain(line, "parameters overflow")));
}

/* Frame 0 is the allocator. A whole stack has its caller and the engine below that. */
static bool is_cut(struct bytes rest) {
    size_t frames = 0;
    for (struct bytes line; bytes_next_line(&rest, &line) && bytes_start(bytes_trim(line), "#");)
        if (frames++ == 1 && (bytes_contain(line, ".so+") || bytes_contain(line, ".so.")))
            return true;
    return frames == 1 || frames == 2;
}

bool allocation_stack_may_be_cut(struct bytes log) {
    for (struct bytes line; bytes_next_line(&log, &line);)
        if (heads_allocation_stack(line) && is_cut(log))
            return true;
    return false;
}

struct strings allocation_stacks_in_full(struct arena *arena, struct strings env) {
    struct strings changed = {0};
    STRINGS_PRINTF(arena, &changed, "ASAN_OPTIONS=fast_unwind_on_malloc=0:%s",
                   or_empty(environment_value(env, "ASAN_OPTIONS")));
    FOR_EACH(variable, env)
        if (!text_starts(*variable, "ASAN_OPTIONS="))
            strings_add(arena, &changed, *variable);
    return changed;
}
