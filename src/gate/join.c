#include "gate/join.h"

#include "base/text.h"
#include "base/units.h"
#include "triage/transfer.h"

enum { TIMELINE_POINTS = 128 };

static const char *const summed[] = {"executions", "sanitized_executions",
                                     "seconds",    "sanitized_seconds",
                                     "crashes",    "slow_inputs",
                                     "episodes",   "steps",
                                     "cases",      "kept",
                                     "sent",       "accepted",
                                     "reported",   "reached",
                                     NULL};
static const char *const greatest[] = {"edges",          "peak_rss_bytes", "transitions", "seeds",
                                       "seeds_replayed", "highest",        NULL};
static const char *const verdict_keys[] = {"verdict", "reason", "fix", "output", NULL};

bool receipt_is_sound(const json_t *receipt) {
    const json_t *item;
    bool sound = json_text_is(receipt, "schema", "fuzzgate.receipt/1") &&
                 target_name_is_valid(json_text(receipt, "run")) &&
                 json_is_array(json_object_get(receipt, "targets")) &&
                 json_is_array(json_object_get(receipt, "findings")) &&
                 json_is_texts(json_object_get(receipt, "warnings"));
    JSON_EACH(item, json_object_get(receipt, "targets"))
        sound &= target_name_is_valid(json_text(item, "name")) &&
                 json_is_texts(json_object_get(item, "notes"));
    JSON_EACH(item, json_object_get(receipt, "findings"))
        sound &= finding_is_sound(item);
    return sound;
}

struct join join_open(const char *id) {
    return (struct join){receipt_begin(id), json_object(), json_object(), json_object()};
}

static void join_figures(json_t *into, json_t *from, enum order order);

static void join_rows(json_t *into, const json_t *from, enum order order) {
    json_t *row, *ours;
    JSON_EACH(row, from) {
        JSON_EACH(ours, into)
            if (json_text_is(ours, "name", json_text(row, "name")))
                break;
        if (ours)
            join_figures(ours, row, order);
        else
            json_array_append_new(into, json_deep_copy(row));
    }
}

static void join_figures(json_t *into, json_t *from, enum order order) {
    const char *key;
    json_t *value;
    json_object_foreach(from, key, value) {
        json_t *ours = json_object_get(into, key);
        double a = json_number_value(ours), b = json_number_value(value);
        if (text_index(key, verdict_keys) >= 0 || strcmp(key, "timeline") == 0)
            continue;
        if (ours && json_object_get(json_array_get(value, 0), "name"))
            join_rows(ours, value, order);
        else if (ours && strcmp(key, "misses") == 0)
            join_figures(ours, value, order);
        else if (text_index(key, summed) >= 0 && json_is_integer(value))
            json_put_count(into, key, json_count(into, key) + json_count(from, key));
        else if (text_index(key, summed) >= 0)
            json_put_real(into, key, a + b);
        else if (!ours || (text_index(key, greatest) >= 0 ? b > a
                           : strcmp(key, "lowest") == 0   ? b < a
                                                          : order == ORDER_IN_TURN || b > a))
            json_object_set_new(into, key, json_deep_copy(value));
    }
    if (json_count(into, "sent"))
        json_put_real(into, "rate",
                      (double)json_count(into, "accepted") / (double)json_count(into, "sent"));
}

static double point_part(const json_t *points, size_t index, size_t part) {
    return json_number_value(json_array_get(json_array_get(points, index), part));
}

/* Only the points that rise above all before them. */
static void join_timelines(json_t *into, const json_t *from, double offset) {
    const json_t *lines[] = {json_object_get(into, "timeline"), json_object_get(from, "timeline")};
    json_t *points = json_array();
    size_t at[2] = {0, 0};
    for (double top = 0; at[0] < json_array_size(lines[0]) || at[1] < json_array_size(lines[1]);) {
        size_t next = at[0] == json_array_size(lines[0]) ||
                      (at[1] < json_array_size(lines[1]) &&
                       offset + point_part(lines[1], at[1], 0) < point_part(lines[0], at[0], 0));
        double time = point_part(lines[next], at[next], 0) + (next ? offset : 0),
               edges = earlier(point_part(lines[next], at[next], 1), 1e15);
        at[next]++;
        if (edges > top)
            json_array_append_new(points, json_pack("[f, I]", time, (json_int_t)(top = edges)));
    }
    for (size_t i = json_array_size(points) > TIMELINE_POINTS ? json_array_size(points) - 2 : 0;
         i > 1; i -= 2)
        json_array_remove(points, i);
    if (json_array_size(points))
        json_object_set(into, "timeline", points);
    json_decref(points);
}

static int rank(const json_t *item, const char *key, const char *const *order) {
    return text_index(json_text(item, key), order);
}

static void join_target(struct join *join, json_t *target, enum order order, bool complete,
                        double offset) {
    static const char *const verdicts[] = {"not-run", "pass", "inconclusive", "fail", NULL};
    json_t *ours = json_object_get(join->targets, json_text(target, "name"));
    bool first = !ours;
    if (first)
        json_object_set_new(join->targets, json_text(target, "name"),
                            ours = json_pack("{s:s}", "name", json_text(target, "name")));
    /* Of the reasons for not running it, that of another shard says the least. */
    bool says_more = rank(target, "verdict", verdicts) > rank(ours, "verdict", verdicts) ||
                     (json_text_is(ours, "verdict", "not-run") &&
                      text_starts(json_text(ours, "reason"), "not selected: it is in shard"));
    if (first || (order == ORDER_IN_TURN ? complete : says_more)) {
        json_put_text(ours, "verdict",
                      rank(target, "verdict", verdicts) < 0 ? "inconclusive"
                                                            : json_text(target, "verdict"));
        put_why(ours, (struct obstacle){json_text(target, "reason"), json_text(target, "fix"),
                                        json_text(target, "output")});
    }
    join_figures(ours, target, order);
    join_timelines(ours, target, offset);
}

static void join_finding(struct join *join, const json_t *finding, enum order order,
                         double offset) {
    static const char *const statuses[] = {"flaky", "known", "unconfirmed", "new", NULL};
    const json_t *ours = json_object_get(join->findings, json_text(finding, "id")), *name;
    int lead = rank(finding, "status", statuses) - rank(ours, "status", statuses);
    bool takes =
        !ours || lead > 0 ||
        (lead == 0 && json_count(finding, "input_bytes") <= json_count(ours, "input_bytes")) ||
        (order == ORDER_IN_TURN && json_text_is(finding, "status", "known"));
    json_t *joined = json_deep_copy(takes ? finding : ours);
    JSON_EACH(name, json_object_get(takes ? ours : finding, "targets"))
        if (!finding_concerns(joined, json_string_value(name)))
            json_push_text(json_object_get(joined, "targets"), json_string_value(name));
    double before = json_seconds(ours, "seconds_to_find"),
           now_found = json_seconds(finding, "seconds_to_find");
    if (before || now_found)
        json_put_real(joined, "seconds_to_find",
                      !now_found ? before
                      : before   ? earlier(before, offset + now_found)
                                 : offset + now_found);
    json_object_set_new(join->findings, json_text(finding, "id"), joined);
}

void join_add(struct join *join, const json_t *part, enum order order) {
    static const char *const kept[] = {"check",  "config", "folder", "command",
                                       "commit", "seed",   "scope",  "jobs"};
    static const char *const times[] = {"box", "used", "build"};
    json_t *receipt = join->receipt, *item;
    if (!part)
        return;
    for (size_t i = 0; i < LENGTH(kept); i++)
        if (!json_object_get(receipt, kept[i]) && json_object_get(part, kept[i]))
            json_object_set_new(receipt, kept[i], json_deep_copy(json_object_get(part, kept[i])));
    if (json_object_get(part, "dirty") && !json_is_true(json_object_get(receipt, "dirty")))
        json_object_set(receipt, "dirty", json_object_get(part, "dirty"));
    bool complete = json_is_true(json_object_get(part, "complete"));
    json_object_set_new(
        receipt, "complete",
        json_boolean(complete && (order == ORDER_IN_TURN ||
                                  !json_is_false(json_object_get(receipt, "complete")))));
    const json_t *ours = json_object_get(receipt, "seconds"),
                 *theirs = json_object_get(part, "seconds");
    double offset = order == ORDER_IN_TURN ? json_seconds(ours, "used") : 0;
    json_t *seconds = json_object();
    for (size_t i = 0; i < LENGTH(times); i++)
        json_put_real(seconds, times[i],
                      order == ORDER_IN_TURN
                          ? json_seconds(ours, times[i]) + json_seconds(theirs, times[i])
                          : later(json_seconds(ours, times[i]), json_seconds(theirs, times[i])));
    json_object_set_new(receipt, "seconds", seconds);
    JSON_EACH(item, json_object_get(part, "targets"))
        join_target(join, item, order, complete, offset);
    JSON_EACH(item, json_object_get(part, "findings"))
        join_finding(join, item, order, offset);
    JSON_EACH(item, json_object_get(part, "warnings"))
        json_object_set(join->warnings, json_string_value(item), item);
}

/* Takes over `object`. */
static json_t *values_of(json_t *object) {
    json_t *array = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_array_append(array, json_object_iter_value(at));
    json_decref(object);
    return array;
}

json_t *join_close(struct join *join, const struct config *config, struct circumstances run) {
    struct arena arena = {0};
    json_t *targets = values_of(join->targets), *findings = values_of(join->findings), *target;
    JSON_EACH(target, targets) {
        struct verdict verdict =
            verdict_of_findings(&arena, config, standing_of(findings, json_text(target, "name")));
        if (!verdict.name && json_text_is(target, "verdict", "fail"))
            verdict =
                (struct verdict){"inconclusive",
                                 {"its findings were accepted, but it has not run to its end since",
                                  "run it again"}};
        if (!verdict.name)
            continue;
        json_put_text(target, "verdict", verdict.name);
        put_why(target, verdict.why);
    }
    json_object_set_new(join->receipt, "targets", targets);
    json_object_set_new(join->receipt, "findings", findings);
    json_object_set_new(join->receipt, "warnings", values_of(join->warnings));
    receipt_conclude(join->receipt, config, run);
    arena_release(&arena);
    return join->receipt;
}
