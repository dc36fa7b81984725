#include "gate/head_start.h"

#include "base/units.h"
#include "build/kind.h"
#include "triage/intake.h"

static const double least_box_seconds = 10, box_share = 0.05, most_seconds = 3;

/* A counted run has to repeat exactly, and the others use all builds from their first input. */
static bool suits(const struct gate *gate) {
    const struct request *request = &gate->request;
    return gate->id && request->mode == MODE_RUN && request->box >= least_box_seconds &&
           !request->runs && !request->base && !request->leg && !gate->audit_hook.work;
}

/* The sanitized variants come first. */
static size_t needed_at_first(const struct build *build) {
    size_t count = 0;
    while (count < build->variant_count && build->variants[count].roles & ROLE_VERIFY)
        count++;
    return build->blocker.reason || build->engines != ENGINE_BIT(ENGINE_NATIVE) ||
                   kind_of(build->target)->building->is_made_whole
               ? build->variant_count
               : count;
}

bool head_start_build_first(struct gate *gate, struct build *const *builds, size_t count,
                            struct error *error) {
    if (!suits(gate))
        return build_all(&gate->builder, builds, count, error);
    SCOPED(arena) arena = {0};
    struct build *planned = arena_take(&arena, (count + 1) * sizeof *planned);
    for (size_t i = 0; i < count; i++) {
        planned[i] = *builds[i];
        while (builds[i]->variant_count > needed_at_first(&planned[i]))
            builds[i]->variants[--builds[i]->variant_count] = (struct variant){0};
    }
    double began = now();
    bool ok = build_all(&gate->builder, builds, count, error), all_cached = true;
    gate->builder.spent = now() - began;
    for (size_t i = 0; i < count; i++) {
        struct build *build = builds[i];
        all_cached &= !build->commands_run;
        /* A build that has fallen back on another engine was planned anew, and made whole. */
        if (build->blocker.reason || build->engines != planned[i].engines ||
            build->variant_count >= planned[i].variant_count)
            continue;
        for (size_t v = build->variant_count; v < planned[i].variant_count; v++)
            build->variants[v] = planned[i].variants[v];
        build->postponed = planned[i].variant_count - build->variant_count;
        build->as_configured = planned[i].target;
    }
    return ok && (!all_cached || head_start_build_rest(gate, error));
}

bool head_start_is_over(const struct gate *gate, bool fuzzing) {
    bool postponed = false,
         over =
             fuzzing && now() >= gate->started + fmin(box_share * gate->request.box, most_seconds);
    FOR_EACH_FIT(run, gate) {
        postponed |= run->build.postponed > 0;
        over |= run->build.postponed && triage_needs_all_builds(&run->triage);
    }
    return postponed && over;
}

static void take_rest(struct build *build, const struct build *whole) {
    size_t all = build->variant_count + build->postponed;
    build->postponed = 0;
    build->blocker = whole->blocker;
    if (!whole->blocker.reason && whole->variant_count != all)
        build->blocker = (struct blocker){"only its sanitized build links with the native engine",
                                          "set `builds: one`"};
    build->blocker.of_machine = false; /* it has run, so it cannot count as unavailable */
    for (; !build->blocker.reason && build->variant_count < all; build->variant_count++)
        build->variants[build->variant_count] = whole->variants[build->variant_count];
}

/* Building amends a target, so each is prepared anew, and given the programs that it has. */
bool head_start_build_rest(struct gate *gate, struct error *error) {
    struct arena *arena = &gate->project->arena;
    struct build **wholes = (struct build **)arena_take(arena, (gate->count + 1) * sizeof *wholes);
    size_t count = 0;
    FOR_EACH(run, *gate) {
        if (!run->build.postponed)
            continue;
        struct build *whole = wholes[count++] = arena_take(arena, sizeof *whole);
        build_prepare(&gate->builder, run->build.as_configured, whole);
        memcpy(whole->variants, run->build.variants,
               run->build.variant_count * sizeof *whole->variants);
    }
    bool ok = build_all(&gate->builder, wholes, count, error);
    FOR_EACH(run, *gate) {
        if (!run->build.postponed)
            continue;
        if (!ok)
            (*wholes)->blocker = blocker_of_error(arena, error, false);
        take_rest(&run->build, *wholes++);
    }
    return ok;
}
