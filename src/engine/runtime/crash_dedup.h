/* Decides which crashes are reported to the supervisor, and which only count as duplicates. A crash
 * here is any execution that ends its child, or would without the engine's recovery. */
#pragma once

#include "engine/runtime/fuzzer.h"

/* Adds `key`, and returns how often it has been added. That is 1 when the table is full. */
uint64_t crash_table_add(struct crash_table *crashes, uint64_t key);
bool crash_table_has(const struct crash_table *crashes, uint64_t key);

/* Whether crashes of the record that is being imported are reported, whatever their stacks. */
bool dedup_must_report_import(const struct fuzzer *fuzzer);

/* Whether to report the last input's crash although its stack is known. `novel` says that it showed
 * new coverage or compares. The answer stays true until the fork server has reported it. */
bool dedup_wants_input(struct fuzzer *fuzzer, bool novel);

/* Call in the fork server. Whether the ended child's log has a new or a stackless report. */
bool dedup_log_is_new(struct fuzzer *fuzzer);
