#include "report/facts.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "report/page.h"

#include <inttypes.h>

const char *count_text(struct arena *arena, uint64_t count) {
    return arena_printf(arena, "%" PRIu64, count);
}

const char *place_text(struct arena *arena, const char *file, uint64_t line) {
    return arena_printf(arena, "%s:%" PRIu64, or_empty(file), line);
}

const char *finding_title(struct arena *arena, const struct finding *finding) {
    return arena_printf(arena, "%s %s finding %s", finding_status_names[finding->status],
                        or_empty(class_names[finding->class]), finding->crash.id);
}

struct strings other_warnings(struct arena *arena, const struct receipt *receipt) {
    struct strings others = {0};
    FOR_EACH(warning, receipt->warnings)
        if (!strings_contain(receipt->weakenings, *warning))
            strings_add(arena, &others, *warning);
    return others;
}

struct findings failing_first(struct arena *arena, const struct receipt *receipt) {
    struct findings sorted = {0};
    for (int failing = 1; failing >= 0; failing--)
        FOR_EACH(finding, receipt->findings)
            if (finding_fails(*finding) == failing)
                *LIST_PUSH(arena, &sorted) = *finding;
    return sorted;
}

int name_width(const struct receipt *receipt, int least) {
    FOR_EACH(target, receipt->targets)
        least = widen(least, target->result.name);
    return least;
}

const char *dispositions_text(struct arena *arena, const struct target_receipt *target) {
    static const char *const names[DISPOSITION_COUNT] = {"finding", "repeat", "flaky", "unchecked"};
    const struct books *books = &target->result.books;
    struct strings parts = {0};
    for (size_t i = 0; target->lists_proofs && i < DISPOSITION_COUNT; i++)
        if (books->counts[i])
            STRINGS_PRINTF(arena, &parts, "%" PRIu64 " %s%s", books->counts[i], names[i],
                           i <= DISPOSITION_REPEAT ? plural(books->counts[i]) : "");
    return parts.count ? arena_printf(arena, "%" PRIu64 " observed: %s", books->observed,
                                      strings_join(arena, parts, ", "))
                       : "";
}

const char *risk_text(struct arena *arena, const struct target_receipt *target) {
    struct residual_risk risk = target->risk;
    if (!(risk.per_input > 1e-18) || target->verdict.name != VERDICT_PASS)
        return NULL;
    const char *odds = arena_printf(arena, "about 1 more input in %s would reach a new edge",
                                    label_count((uint64_t)(1 / risk.per_input)).text);
    return arena_printf(
        arena, "%s: %s",
        risk.saturated ? "saturated, so more time would add little" : "more time would pay", odds);
}

struct strings proof_remarks(struct arena *arena, const struct target_receipt *target) {
    struct strings remarks = {0}, said = {0};
    const char *crashes = dispositions_text(arena, target), *risk = risk_text(arena, target);
    if (risk)
        strings_add(arena, &remarks, risk);
    if (*crashes)
        STRINGS_PRINTF(arena, &remarks, "crashes: %s", crashes);
    if (!target->lists_proofs || target->verdict.name != VERDICT_INCONCLUSIVE)
        return remarks;
    strings_add(arena, &said, target->verdict.why.reason);
    for (size_t i = 0; i < PROOF_COUNT; i++) {
        const struct proof *proof = &target->result.proofs.of[i];
        if (proof->state != PROOF_LACKING || strings_contain(said, proof->why.reason))
            continue;
        strings_add(arena, &said, proof->why.reason);
        STRINGS_PRINTF(arena, &remarks, "also lacks %s: %s", proof_names[i], proof->why.reason);
    }
    return remarks;
}

struct spot spot_in_repository(struct arena *arena, const struct receipt *receipt, const char *file,
                               uint64_t line) {
    static const char top[] = "/top";
    const char *path =
        path_absolute(arena, arena_printf(arena, "%s/%s/%s", top, or_empty(receipt->folder), file));
    bool inside = *file && *file != '/' && path_relative(top, path) != path;
    return (struct spot){inside ? path_relative(top, path) : NULL, line ? line : 1};
}

struct spot finding_spot(struct arena *arena, const struct receipt *receipt,
                         const struct finding *finding) {
    FOR_EACH(frame, finding->details.frames) {
        struct spot spot = spot_in_repository(arena, receipt, or_empty(frame->file), frame->line);
        if (spot.path)
            return spot;
    }
    const struct target_receipt *target = receipt_target(receipt, or_empty(finding->target));
    struct spot spot = spot_in_repository(arena, receipt, or_empty(receipt->config),
                                          target ? target->config_line : 0);
    return spot.path ? spot : spot_in_repository(arena, receipt, "fuzzgate.yaml", 1);
}

struct gaps unreached_gaps(struct arena *arena, const struct coverage_summary *coverage) {
    struct gaps gaps = {0};
    if (!coverage || !coverage->changed)
        return gaps;
    FOR_EACH(item, coverage->changed->unreached) {
        struct gap *last = gaps.count ? &gaps.items[gaps.count - 1] : NULL;
        if (last && last->last + 1 == item->line && strcmp(or_empty(item->file), last->file) == 0)
            last->last = item->line;
        else
            *LIST_PUSH(arena, &gaps) = (struct gap){or_empty(item->file), item->line, item->line};
    }
    return gaps;
}

const char *gap_text(struct arena *arena, struct gap gap) {
    const char *text = place_text(arena, gap.file, gap.first);
    return gap.last > gap.first ? arena_printf(arena, "%s-%" PRIu64, text, gap.last) : text;
}

const char *share_text(struct arena *arena, struct share share) {
    return share.total ? arena_printf(arena, "%" PRIu64 " of %" PRIu64 " (%" PRIu64 "%%)",
                                      share.covered, share.total, share.covered * 100 / share.total)
                       : "none";
}
