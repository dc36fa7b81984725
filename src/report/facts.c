#include "report/facts.h"

#include "base/files.h"
#include "base/text.h"
#include "report/grid.h"

#include <inttypes.h>

enum { STORY_FRAMES = 12 };

bool finding_fails(const json_t *finding) {
    return json_text_is(finding, "status", "new") || json_text_is(finding, "status", "unconfirmed");
}

struct spot spot_in_repository(struct arena *arena, const json_t *receipt, const char *file,
                               uint64_t line) {
    static const char top[] = "/top";
    const char *path = path_absolute(
        arena, arena_printf(arena, "%s/%s/%s", top, json_text(receipt, "folder"), file));
    bool inside = *file && *file != '/' && path_relative(top, path) != path;
    return (struct spot){inside ? path_relative(top, path) : NULL, line ? line : 1};
}

struct spot finding_spot(struct arena *arena, const json_t *receipt, const json_t *finding) {
    const json_t *item;
    JSON_EACH(item, json_object_get(finding, "frames")) {
        struct spot spot =
            spot_in_repository(arena, receipt, json_text(item, "file"), json_count(item, "line"));
        if (spot.path)
            return spot;
    }
    JSON_EACH(item, json_object_get(receipt, "targets"))
        if (json_text_is(item, "name", json_text(finding, "target")))
            break;
    struct spot spot = spot_in_repository(arena, receipt, json_text(receipt, "config"),
                                          json_count(item, "config_line"));
    return spot.path ? spot : spot_in_repository(arena, receipt, "fuzzgate.yaml", 1);
}

static void add_line(struct buffer *story, const char *line) {
    buffer_add_text(story, story->size ? "\n" : "");
    escape_terminal(story, bytes_of(line), false);
}

const char *finding_story(struct arena *arena, const json_t *finding) {
    struct buffer story = {0};
    const json_t *frame;
    add_line(&story, json_text(finding, "summary"));
    JSON_EACH(frame, json_object_get(finding, "frames"))
        if (frame_index < STORY_FRAMES)
            add_line(&story, arena_printf(arena, "  %s %s %s:%" PRIu64, frame_index ? "from" : "at",
                                          json_text(frame, "function"), json_text(frame, "file"),
                                          json_count(frame, "line")));
    JSON_EACH(frame, json_object_get(finding, "trace"))
        add_line(&story, arena_printf(arena, "  %s", json_string_value(frame)));
    struct page replies = {0};
    grid_put(&replies, 2, grid_of_comparison(arena, finding));
    if (replies.text.size)
        buffer_printf(&story, "\n%.*s", (int)replies.text.size - 1, replies.text.data);
    buffer_release(&replies.text);
    if (json_object_get(finding, "reproduce"))
        add_line(&story, arena_printf(arena, "reproduce: %s", json_text(finding, "reproduce")));
    if (json_object_get(finding, "input_base64"))
        add_line(&story,
                 arena_printf(arena, "input, as base64: %s", json_text(finding, "input_base64")));
    const char *text = arena_copy(arena, buffer_view(&story));
    buffer_release(&story);
    return text;
}

struct gaps unreached_gaps(struct arena *arena, const json_t *coverage) {
    struct gaps gaps = {0};
    const json_t *item;
    JSON_EACH(item, json_object_get(json_object_get(coverage, "changed"), "unreached")) {
        struct gap *last = gaps.count ? &gaps.items[gaps.count - 1] : NULL;
        uint64_t line = json_count(item, "line");
        if (last && last->last + 1 == line && json_text_is(item, "file", last->file))
            last->last = line;
        else
            *LIST_PUSH(arena, &gaps) = (struct gap){json_text(item, "file"), line, line};
    }
    return gaps;
}

const char *gap_text(struct arena *arena, struct gap gap) {
    const char *text = arena_printf(arena, "%s:%" PRIu64, gap.file, gap.first);
    return gap.last > gap.first ? arena_printf(arena, "%s-%" PRIu64, text, gap.last) : text;
}

const char *share_text(struct arena *arena, const json_t *counts) {
    uint64_t covered = json_count(counts, "covered"), total = json_count(counts, "total");
    return total ? arena_printf(arena, "%" PRIu64 " of %" PRIu64 " (%" PRIu64 "%%)", covered, total,
                                covered * 100 / total)
                 : "none";
}

void receipt_redact(json_t *receipt) {
    static const char *const harmless[] = {
        "id",       "targets",    "target", "class",           "status", "base",
        "decision", "reproduced", "tries",  "seconds_to_find", NULL};
    json_t *item, *value;
    const char *key;
    void *next;
    JSON_EACH(item, json_object_get(receipt, "findings")) {
        json_object_foreach_safe(item, next, key, value) if (text_index(key, harmless) < 0)
            json_object_del(item, key);
        json_put_text(item, "summary", "its details are left out");
    }
    JSON_EACH(item, json_object_get(receipt, "targets")) {
        json_object_del(item, "output");
        json_object_del(json_object_get(item, "coverage"), "output");
    }
    json_object_del(json_object_get(receipt, "coverage"), "files");
    json_object_del(receipt, "reports");
    json_object_del(json_object_get(receipt, "audit"), "rejected");
    json_object_set_new(receipt, "redacted", json_true());
}
