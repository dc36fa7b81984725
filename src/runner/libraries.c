/* The target can write to the table, so each record is copied before it is checked. */
#include "runner/libraries.h"

#include "base/text.h"

#include <inttypes.h>

static size_t count_of(const struct module_table *table) {
    size_t count = table->count;
    return count < MAX_MODULES ? count : MAX_MODULES;
}

static struct module_record record_at(const struct module_table *table, size_t index) {
    struct module_record record = table->items[index];
    record.path[sizeof record.path - 1] = '\0';
    return record;
}

static struct loaded_library *library_for(struct loaded_libraries *libraries,
                                          const struct module_record *record) {
    for (struct loaded_library *one = libraries->items; one < LIST_END(libraries); one++)
        if (one->key == record->key && one->counter_count == record->count)
            return one;
    struct arena *arena = libraries->arena;
    struct loaded_library *library = LIST_PUSH(arena, libraries);
    *library = (struct loaded_library){arena_copy(arena, bytes_of(record->path)), record->key,
                                       arena_take(arena, record->count + 1), record->count};
    return library;
}

void libraries_add(struct loaded_libraries *libraries, const struct module_table *table,
                   const uint8_t marks[POOL_SLOTS]) {
    for (size_t i = 0; i < count_of(table); i++) {
        struct module_record record = record_at(table, i);
        if ((uint64_t)record.first + record.count > POOL_SLOTS)
            continue;
        struct loaded_library *library = library_for(libraries, &record);
        for (size_t k = 0; k < record.count; k++)
            library->marks[k] |= marks[record.first + k];
    }
}

/* Of the modules that lay at the address, the one that was closed last. */
static struct module_record closed_at(const struct module_table *table, uint64_t address) {
    struct module_record found = {0};
    for (size_t i = 0; i < count_of(table); i++)
        if (table->items[i].closed > found.closed && address >= table->items[i].low &&
            address < table->items[i].high)
            found = record_at(table, i);
    return found;
}

/* Such a line is `    #1 0x7f2a51c0312c  (<unknown module>)`, or has <null> for its module. */
void libraries_name_frames(const struct module_table *table, struct bytes log, struct buffer *out) {
    for (struct bytes line; bytes_next_line(&log, &line);) {
        struct bytes module = bytes_after(line, " (<");
        uint64_t address = bytes_number(bytes_after(line, " 0x"), 16);
        struct module_record record;
        if (module.data && bytes_start(line, "    #") &&
            (record = closed_at(table, address)).closed)
            buffer_printf(out, "%.*s%s+0x%" PRIx64 ")", (int)(module.data - 1 - line.data),
                          line.data, record.path, address - record.bias);
        else
            buffer_add(out, line);
        buffer_add_text(out, "\n");
    }
}
