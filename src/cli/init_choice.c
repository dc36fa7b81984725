#include "cli/init_choice.h"

#include "base/files.h"
#include "build/kind.h"
#include "cli/terminal.h"
#include "config/kind_setup.h"
#include "os/events.h"

struct trials {
    struct call *call;
    struct choice *choice;
    struct builder builder; /* one for all, because they share builds */
    struct terminal terminal;
    const char *announced; /* the label of the last trial that ran */
    const char *winner;    /* that of the first that gave a target */
    bool is_complete;      /* a script has made its fuzzers, and which they hold is not known */
    struct omissions failed;
    struct strings hopeless; /* harnesses for which no last resort is tried */
};

static const char *label_of(const struct harness *trial) {
    return trial->label ? trial->label : trial->place;
}

/* The first one also opens the builder. */
static bool announce(struct trials *trials, const char *label) {
    struct page page = {0};
    bool is_first = !trials->announced;
    if (!is_first && strcmp(trials->announced, label) == 0)
        return true;
    terminal_close(&trials->terminal);
    page_line(&page, STYLE_PLAIN, "running `%s` on a copy, to see which fuzzers it makes", label);
    terminal_say(&page);
    trials->announced = label;
    return !is_first || call_open_builder(trials->call, &trials->builder, &trials->terminal);
}

/* What it builds is cached for the first run. */
static bool run_trial(struct trials *trials, const struct harness *trial,
                      struct program_list *list) {
    struct call *call = trials->call;
    struct arena *arena = &call->project.arena;
    struct config config;
    const char *definition = trial->definition ? trial->definition
                                               : arena_printf(arena, "{%s: %s}", trial->kind->name,
                                                              yaml_word(arena, trial->place));
    const char *text = arena_printf(arena, "targets: {fuzz: %s}", definition);
    return config_parse(arena, CONFIG_NAME, bytes_of(text), &config, &call->error) &&
           announce(trials, label_of(trial)) &&
           trial->kind->building->list_programs(&trials->builder, config.targets.items[0], list,
                                                &call->error);
}

/* What a trial would make, as far as its text shows. */
static struct strings expected_of(struct arena *arena, const struct harness *trial) {
    const struct kind_discovery *discovery = trial->kind->setup->discovery;
    struct strings names = {0};
    if (trial->source)
        strings_add(arena, &names, "");
    return discovery->list_programs ? discovery->list_programs(arena, trial->place) : names;
}

static bool has_source(struct harnesses harnesses, const char *source) {
    FOR_EACH(harness, harnesses)
        if (harness->source && strcmp(harness->source, source) == 0)
            return true;
    return false;
}

static bool has_binary(struct harnesses harnesses, const char *binary) {
    FOR_EACH(harness, harnesses)
        if (harness->binary && strcmp(harness->binary, binary) == 0)
            return true;
    return false;
}

/* An empty name stands for the trial as it is. */
static void accept(struct trials *trials, const struct harness *trial, struct strings names) {
    struct arena *arena = &trials->call->project.arena;
    FOR_EACH(name, names) {
        struct harness harness = {trial->kind, .place = trial->place, .source = trial->source,
                                  .binary = **name ? *name : NULL, .definition = trial->definition};
        if (**name && has_binary(trials->choice->chosen, *name))
            continue;
        if (**name && trial->definition)
            harness.definition =
                arena_printf(arena, "%.*s, binary: %s}", (int)strlen(trial->definition) - 1,
                             trial->definition, yaml_word(arena, *name));
        harnesses_add(arena, &trials->choice->chosen, harness);
        trials->winner = trials->winner ? trials->winner : label_of(trial);
        trials->is_complete |= trial->kind->setup->hides_harness;
    }
}

static bool is_needed(const struct trials *trials, const struct harness *trial) {
    bool is_new_build = !trials->winner || strcmp(trials->winner, label_of(trial)) != 0;
    if (trials->is_complete ||
        (trials->winner && is_new_build && (trial->is_last_resort || !trial->source)))
        return false;
    if (trial->is_last_resort && trials->hopeless.count &&
        (!trial->source || strings_contain(trials->hopeless, trial->source)))
        return false;
    return !trial->source || !has_source(trials->choice->chosen, trial->source);
}

/* A build that has failed for a harness is reported with that harness. */
static bool has_failed_before(const struct trials *trials, const struct harness *trial) {
    FOR_EACH(failure, trials->failed)
        if (failure->harness.source && strcmp(failure->harness.place, trial->place) == 0)
            return true;
    return false;
}

static bool try_one(struct trials *trials, const struct harness *trial) {
    struct arena *arena = &trials->call->project.arena;
    struct strings *warnings = &trials->choice->warnings;
    struct program_list list = {0};
    if (!run_trial(trials, trial, &list))
        return false;
    accept(trials, trial, list.names);
    if (list.is_hopeless)
        strings_add(arena, &trials->hopeless, trial->source);
    if (list.shortfall)
        strings_add(arena, warnings,
                    arena_printf(arena, "`%s`: %s", label_of(trial), list.shortfall));
    if (list.names.count || list.compiles_nothing)
        return true;
    *LIST_PUSH(arena, &trials->failed) = (struct omission){*trial, list.blocker};
    if (!trial->source && list.blocker.reason && !has_failed_before(trials, trial))
        strings_add(arena, warnings,
                    arena_printf(arena, "`%s` made no fuzzer: %s; %s", label_of(trial),
                                 list.blocker.reason, list.blocker.fix));
    else if (trial->kind->setup->hides_harness)
        strings_add(arena, warnings, arena_printf(arena, "`%s` made no fuzzer", label_of(trial)));
    return true;
}

/* A fuzzing option may fail for reasons that the plain build does not have, so the last trial that
 * was no last resort says best what is missing. */
static const struct omission *failure_of(const struct trials *trials, const char *source) {
    const struct omission *found = NULL;
    FOR_EACH(failure, trials->failed)
        if (failure->harness.source && strcmp(failure->harness.source, source) == 0 &&
            (!found || !failure->harness.is_last_resort))
            found = failure;
    return found;
}

/* Where nothing builds, the targets are written all the same, and `run` says what they lack. */
static void keep_unbuilt(struct trials *trials, struct harnesses guesses) {
    struct arena *arena = &trials->call->project.arena;
    struct choice *choice = trials->choice;
    FOR_EACH(failure, trials->failed)
        if (!trials->is_complete && !failure->harness.source)
            accept(trials, &failure->harness, expected_of(arena, &failure->harness));
    FOR_EACH(guess, guesses) {
        const struct omission *failure =
            guess->is_guess && !trials->is_complete ? failure_of(trials, guess->place) : NULL;
        if (!failure)
            continue;
        accept(trials, &failure->harness, expected_of(arena, &failure->harness));
        strings_add(arena, &choice->warnings,
                    arena_printf(arena, "%s does not build yet: %s; %s", guess->place,
                                 failure->why.reason, failure->why.fix));
    }
}

/* Which file a script's program comes from is not known, so only names and numbers tell. */
static void note_unmade(struct arena *arena, struct harnesses guesses, struct choice *choice) {
    size_t count = 0;
    FOR_EACH(guess, guesses)
        count += guess->is_guess;
    FOR_EACH(guess, guesses)
        if (guess->is_guess && count > choice->chosen.count &&
            !has_binary(choice->chosen, path_stem(arena, guess->place)))
            *LIST_PUSH(arena, &choice->left_out) = (struct omission){
                {.name = guess->name, .source = guess->place},
                {arena_printf(arena, "%s makes no program of that name",
                              choice->chosen.items[0].place),
                 "if none of its programs has this harness, add a target for it"}};
}

/* A project's own build knows its harnesses better than a guess does. A guess never stands in for
 * a build that failed, because it may compile another program than the project's. */
bool init_choose(struct call *call, const struct discovery *found, struct choice *choice) {
    struct arena *arena = &call->project.arena;
    struct trials trials = {call, choice};
    bool ok = true;
    FOR_EACH(trial, found->builds)
        ok = ok && (events_interrupt() || !is_needed(&trials, trial) || try_one(&trials, trial));
    terminal_close(&trials.terminal);
    if (!ok)
        return false;
    if (!choice->chosen.count)
        keep_unbuilt(&trials, found->harnesses);
    if (trials.is_complete)
        note_unmade(arena, found->harnesses, choice);
    FOR_EACH(each, found->harnesses) {
        struct harness harness = *each;
        if (harness.is_guess && (trials.is_complete || has_source(choice->chosen, harness.place)))
            continue;
        const struct omission *failure =
            harness.is_guess ? failure_of(&trials, harness.place) : NULL;
        harness.definition = harness.is_guess ? harness.definition : NULL;
        if (!failure) {
            harnesses_add(arena, &choice->chosen, harness);
            continue;
        }
        *LIST_PUSH(arena, &choice->left_out) = *failure;
        choice->left_out.items[choice->left_out.count - 1].harness.name = harness.name;
    }
    return true;
}
