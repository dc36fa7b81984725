#include "coverage/code_record.h"

#include "base/files.h"
#include "base/text.h"
#include "coverage/seen.h"
#include "os/scratch.h"

bool code_record_open(struct arena *arena, struct build *build, struct error *error) {
    static size_t opened;
    if (build->record)
        return true;
    build->record = arena_printf(arena, "%s/%zu.record", scratch_path(), ++opened);
    return scratch_make(error) && file_replace_lazily(build->record, bytes_of(""), error);
}

/* There is one counter, which is raised. The parts that ran have it. */
bool code_record_find_parts(struct arena *arena, struct code_facts *facts, struct strings inputs,
                            double deadline) {
    struct bytes record = file_contents(arena, facts->build->record, CODE_RECORD_MAX_BYTES);
    (void)inputs, (void)deadline;
    facts->parts = (struct parts){0};
    facts->marks = arena_take(arena, 1);
    facts->marks[0] = 1;
    facts->counter_count = 1;
    for (struct bytes rest = record, line; bytes_next_line(&rest, &line);) {
        if (line.size < 2 || *line.data == 'H')
            continue;
        struct part *part = LIST_PUSH(arena, &facts->parts);
        *part = (struct part){*line.data == 'F' ? PART_FOREIGN : PART_PROJECT,
                              arena_copy(arena, (struct bytes){line.data + 1, line.size - 1})};
        if (*line.data != 'N')
            *LIST_PUSH(arena, &part->before) = 0;
    }
    return record.size > 0;
}
