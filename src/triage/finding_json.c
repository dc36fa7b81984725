#include "triage/finding_json.h"

#include "base/fields.h"
#include "base/files.h"
#include "base/text.h"
#include "config/config.h"
#include "config/sources.h"
#include "corpus/sequence.h"
#include "runner/divergence.h"

enum { STORED_FRAMES = 32, STORED_STACKS = 4, SOURCE_LINES_AROUND = 4, SOURCE_LINE_BYTES = 200 };

#define RECORD struct frame
static const struct field frame_fields[] = {{"function", AT(function), .always = true},
                                            {"file", AT(file)},
                                            {"module", AT(module)},
                                            {"line", AT(line)},
                                            {0}};
#undef RECORD

#define RECORD struct trace
static const struct field stack_fields[] = {
    {"title", AT(title)}, {"frames", ITEMS(frames, frame_fields), .always = true}, {0}};
#undef RECORD

#define RECORD struct input_control
static const struct field control_fields[] = {
    {"measured", AT(measured)}, {"needed", AT(needed)}, {"steering", AT(steering)}, {0}};
#undef RECORD

#define RECORD struct finding_details
static const struct field source_fields[] = {{"first_line", AT(source.first_line)},
                                             {"lines", AT(source.lines)},
                                             {0}},
                          sequence_fields[] = {
                              {"inputs", AT(sequence.inputs)},
                              {"rounds", AT(sequence.rounds), WHEN(sequence.inputs)},
                              {0}};

static const struct field details_fields[] = {
    {"frames", ITEMS(frames, frame_fields), .always = true},
    {"source", FIELD_OTHER, .fields = source_fields},
    {"sequence", FIELD_OTHER, .fields = sequence_fields},
    {"input_debug", AT(input_debug)},
    {"control", AT(control), .fields = control_fields},
    {INLINE, FIELD_OTHER, .fields = divergence_fields},
    {"stacks", ITEMS(stacks, stack_fields), WHEN(has_stacks)},
    {0}};
#undef RECORD

#define RECORD struct finding
static const struct field common_fields[] = {
    {"id", AT(crash.id), .always = true},
    {"targets", AT(targets), .always = true},
    {"class", AT(class), .names = class_names, .otherwise = CLASS_UNKNOWN},
    {"status", AT(status), .names = finding_status_names},
    {"summary", AT(summary)},
    {"kind", AT(kind)},
    {"signature", AT(signature)},
    {"signature_version", AT(signature_version)},
    {"former_ids", AT(former_ids)},
    {"callers", AT(callers)},
    {"seeds", AT(seeds)},
    {"seconds_to_find", AT(seconds_to_find)},
    {"input_sha1", AT(crash.input_sha1)},
    {"input_base64", AT(input_base64)},
    {"target", AT(target)},
    {"build", AT(build)},
    {"compiler", AT(checks.compiler)},
    {"commit", AT(commit)},
    {"first_seen", AT(first_seen)},
    {"last_seen", AT(last_seen)},
    {"only_in_known", AT(only_in_known)},
    {0}};

/* An entry of known.yaml that the state has no record of lacks these. */
static const struct field recorded_fields[] = {
    {"reproduced", AT(reproduced), .always = true},
    {"tries", AT(tries), .always = true},
    {"input_bytes", AT(input_bytes), .always = true},
    {"sanitizers", AT(checks.sanitizers), .bit_names = sanitizer_names, .always = true},
    {"dirty", AT(dirty), WHEN(commit)},
    {INLINE, AT(details), .fields = details_fields},
    {0}};

static const struct field state_fields[] = {{"lines", AT(lines)},
                                            {"lines_shown", AT(crash.lines)},
                                            {"compiler_option", AT(compiler_option)},
                                            {"former_id", AT(crash.former_id)},
                                            {"caller", AT(crash.caller)},
                                            {"seed", AT(crash.seed)},
                                            {"behind_another", AT(is_behind_another)},
                                            {"checks_off", AT(checks.checks_off)},
                                            {"timeout", AT(checks.timeout)},
                                            {"slow", AT(checks.slow)},
                                            {"rss_limit", AT(checks.rss_limit)},
                                            {0}};

static const struct field view_fields[] = {
    {"base", AT(base), .names = base_result_names},
    {"decision", AT(view.decision), .names = decision_names, WHEN(view.decided)},
    {"reason", AT(view.reason)},
    {"until", AT(view.until)},
    {"expired", AT(view.expired)},
    {"not_covered", AT(view.not_covered)},
    {"input", AT(view.input)},
    {"original", AT(view.original)},
    {"log", AT(view.log)},
    {"reproduce", AT(view.reproduce)},
    {0}};
#undef RECORD

bool finding_is_sound(const json_t *object) {
    const char *id = json_text(object, "id");
    return strlen(id) == ID_DIGITS && strspn(id, "0123456789abcdef") == ID_DIGITS &&
           json_object_get(object, "targets") &&
           json_is_texts(json_object_get(object, "targets")) &&
           json_is_texts(json_object_get(object, "sanitizers")) &&
           json_is_texts(json_object_get(object, "trace")) &&
           json_is_texts(json_object_get(object, "callers")) &&
           json_is_texts(json_object_get(json_object_get(object, "source"), "lines"));
}

struct finding *finding_from_json(struct arena *arena, const json_t *object) {
    const struct field *tables[] = {common_fields, recorded_fields, state_fields, view_fields};
    struct finding *finding = arena_take(arena, sizeof *finding);
    for (size_t i = 0; i < LENGTH(tables); i++)
        fields_read(arena, object, tables[i], finding);
    return finding;
}

struct findings findings_from_json(struct arena *arena, const json_t *array) {
    struct findings findings = {0};
    const json_t *object;
    JSON_EACH(object, array)
        *LIST_PUSH(arena, &findings) = finding_from_json(arena, object);
    return findings;
}

json_t *finding_to_json(const struct finding *finding, bool for_state) {
    json_t *object = fields_write(json_object(), common_fields, finding);
    if (!finding->only_in_known)
        fields_write(object, recorded_fields, finding);
    return fields_write(object, for_state ? state_fields : view_fields, finding);
}

json_t *findings_to_json(struct findings findings) {
    json_t *array = json_array();
    for (size_t i = 0; i < findings.count; i++)
        json_array_append_new(array, finding_to_json(findings.items[i], false));
    return array;
}

/* Of the runtime's frames above the project's, only the one that the project called is kept. */
static struct frames frames_to_show(struct arena *arena, struct frames frames) {
    struct frames shown = {0};
    size_t first = 0;
    while (first < frames.count && !frames.items[first].own)
        first++;
    first = first && first < frames.count ? first - 1 : 0;
    for (size_t i = first; i < frames.count && i < first + STORED_FRAMES; i++) {
        const struct frame *frame = &frames.items[i];
        const char *intercepted = frame->own ? NULL : strstr(frame->function, "interceptor_");
        struct frame *item = LIST_PUSH(arena, &shown);
        item->function = intercepted ? strchr(intercepted, '_') + 1 : frame->function;
        if (frame->file && !intercepted)
            *item = (struct frame){item->function, frame->file, .line = frame->line};
        else if (strstr(frame->module, ".so"))
            item->module = path_name(frame->module);
    }
    return shown;
}

/* The finding keeps its source lines, because a report may be read without the checkout. */
static struct source_excerpt source_around(struct arena *arena, const struct frame *frame) {
    struct source_excerpt source = {0};
    struct bytes rest = frame->file && frame->file[0] != '/'
                            ? bytes_without_bom(file_contents(arena, frame->file, SOURCE_MAX_BYTES))
                            : (struct bytes){0},
                 line;
    uint64_t first = frame->line > SOURCE_LINES_AROUND ? frame->line - SOURCE_LINES_AROUND : 1;
    for (uint64_t number = 1;
         number <= frame->line + SOURCE_LINES_AROUND && bytes_next_line(&rest, &line); number++)
        if (number >= first) {
            line.size = line.size < SOURCE_LINE_BYTES ? line.size : SOURCE_LINE_BYTES;
            source.first_line = first;
            strings_add(arena, &source.lines, arena_copy(arena, line));
        }
    return source;
}

struct finding_details finding_details(struct arena *arena, const struct fault *fault,
                                       struct bytes input, const char *debug_form) {
    struct finding_details details = fault->details ? *fault->details : (struct finding_details){0};
    struct sequence sequence = sequence_decode(arena, input);
    details.frames = frames_to_show(arena, fault->frames);
    if (fault->frames.count)
        details.source = source_around(arena, fault->frames.items);
    if (!sequence_is_single(&sequence))
        details.sequence = (struct sequence_size){sequence.count, sequence.rounds};
    details.input_debug = debug_form;
    details.has_stacks = true;
    for (size_t i = 0;
         i < fault->count && i < (fault->keying == KEYING_SAMPLES ? 1 : STORED_STACKS); i++)
        *LIST_PUSH(arena, &details.stacks) =
            (struct trace){fault->items[i].title, frames_to_show(arena, fault->items[i].frames)};
    return details;
}
