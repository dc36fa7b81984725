#include "gate/join.h"

#include "base/units.h"

/* The rule for each field that `into` and `part` both have. A field with none is not carried over.
 * NEWEST and GREATER_OR_NEWEST need `in_turn`, which says that `part` ran after `into`. */
#define SUM(field) (into->field += part->field)
#define GREATER(field) (into->field = part->field > into->field ? part->field : into->field)
#define FIRST(field) (into->field = into->field ? into->field : part->field)
#define NEWEST_IF(present, field)                                                                  \
    (into->field = part->present && (in_turn || !into->present) ? part->field : into->field)
#define NEWEST(field) NEWEST_IF(field, field)
#define GREATER_OR_NEWEST(field) (in_turn ? NEWEST(field) : GREATER(field))

struct receipt *join_open(struct arena *arena, const char *id) {
    struct receipt *receipt = arena_take(arena, sizeof *receipt);
    *receipt = (struct receipt){id, .complete = true};
    return receipt;
}

/* `offset` is the time at which `part` began. */
static struct timeline join_timelines(struct arena *arena, struct timeline ours,
                                      struct timeline part, double offset) {
    struct timeline joined = {0};
    for (size_t i = 0, j = 0; i < ours.count || j < part.count;) {
        bool from_part = i == ours.count ||
                         (j < part.count && offset + part.items[j].seconds < ours.items[i].seconds);
        struct timeline_point point = from_part ? part.items[j++] : ours.items[i++];
        point.seconds += from_part ? offset : 0;
        timeline_add(arena, &joined, point);
    }
    return joined;
}

static void join_metrics(struct arena *arena, struct target_metrics *into,
                         const struct target_metrics *part) {
    FOR_EACH(row, part->stats)
        stat_add(arena, into, *row);
    FOR_EACH(row, part->metrics)
        metric_add(arena, into, *row);
    FOR_EACH(row, part->marks)
        mark_add(arena, into, *row);
    FIRST(has_steps);
    SUM(episodes);
    SUM(steps);
    SUM(requests);
    GREATER(transitions);
}

static void join_target(struct arena *arena, struct target_receipt *into,
                        const struct target_receipt *part, bool in_turn, double offset) {
    NEWEST(posture);
    NEWEST(selected_because);
    NEWEST(coverage);
    NEWEST(corpus_dir);
    NEWEST_IF(tools.engine, tools);
    NEWEST_IF(notes.count, notes);
    NEWEST_IF(replayed.of, replayed);
    GREATER_OR_NEWEST(config_line);
    GREATER_OR_NEWEST(slowdown);
    GREATER_OR_NEWEST(corpus);
    GREATER_OR_NEWEST(seconds_to_first_execution);
    FIRST(ran_inputs);
    FIRST(has_edges);
    FIRST(has_corpus);
    FIRST(fuzzed);
    SUM(executions);
    SUM(cases);
    SUM(sanitized_executions);
    SUM(crashes);
    SUM(slow_inputs);
    SUM(seconds);
    SUM(sanitized_seconds);
    GREATER(edges);
    GREATER(peak_rss_bytes);
    GREATER(seeds);
    GREATER(seeds_replayed);
    FOR_EACH(row, part->means)
        yield_add(arena, &into->means, *row);
    FOR_EACH(row, part->engines)
        yield_add(arena, &into->engines, *row);
    join_metrics(arena, &into->own, &part->own);
    into->timeline = join_timelines(arena, into->timeline, part->timeline, offset);
    into->risk = residual_risk_join(into->risk, part->risk, in_turn);
}

static void join_targets(struct arena *arena, struct receipt *into, const struct receipt *part,
                         enum order order, double offset) {
    FOR_EACH(target, part->targets) {
        struct target_receipt *ours =
            (struct target_receipt *)receipt_target(into, target->result.name);
        if (ours) {
            ours->result = target_result_join(ours->result, target->result, order, part->complete);
        } else {
            ours = LIST_PUSH(arena, &into->targets);
            ours->result = target->result;
        }
        join_target(arena, ours, target, order == ORDER_IN_TURN, offset);
    }
}

static void add_missing(struct arena *arena, struct strings *into, struct strings more) {
    FOR_EACH(text, more)
        strings_add_once(arena, into, *text);
}

/* The graver record is kept, with the targets of both and the earlier time. A later leg may have
 * run after the finding was accepted, so its `known` is kept too. */
static void join_finding(struct arena *arena, struct findings *into, const struct finding *part,
                         bool in_turn, double offset) {
    struct finding *ours = findings_find(*into, part->crash.id);
    bool replaces =
        !ours || (in_turn && part->status == FINDING_KNOWN) || finding_outweighs(part, ours);
    if (!ours)
        ours = *LIST_PUSH(arena, into) = arena_take(arena, sizeof *ours);
    struct finding joined = replaces ? *part : *ours;
    double before = ours->seconds_to_find, found = offset + part->seconds_to_find;
    joined.targets = (struct strings){0};
    add_missing(arena, &joined.targets, (replaces ? part : ours)->targets);
    add_missing(arena, &joined.targets, (replaces ? ours : part)->targets);
    joined.seconds_to_find = !part->seconds_to_find ? before : before ? fmin(before, found) : found;
    *ours = joined;
}

void join_add(struct arena *arena, struct receipt *into, const struct receipt *part,
              enum order order) {
    if (!part)
        return;
    bool in_turn = order == ORDER_IN_TURN;
    double offset = in_turn ? into->seconds.used : 0;
    into->scope = into->command ? into->scope : part->scope;
    into->seed = into->has_seed ? into->seed : part->seed;
    into->weakenings = into->weakenings.count ? into->weakenings : part->weakenings;
    into->complete = part->complete && (in_turn || into->complete);
    FIRST(command);
    FIRST(check);
    FIRST(config);
    FIRST(folder);
    FIRST(commit);
    FIRST(dirty);
    FIRST(has_seed);
    FIRST(jobs);
    FIRST(has_confinement);
    if (part->has_confinement)
        GREATER(confinement); /* the weakest */
    in_turn ? SUM(seconds.box) : GREATER(seconds.box);
    in_turn ? SUM(seconds.used) : GREATER(seconds.used);
    in_turn ? SUM(seconds.build) : GREATER(seconds.build);
    join_targets(arena, into, part, order, offset);
    FOR_EACH(finding, part->findings)
        join_finding(arena, &into->findings, *finding, in_turn, offset);
    add_missing(arena, &into->warnings, part->warnings);
}
