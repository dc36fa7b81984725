#include "triage/bisect.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/events.h"
#include "os/git.h"
#include "triage/checkout.h"
#include "triage/submodules.h"
#include "triage/triage.h"

#include <stdlib.h>
#include <unistd.h>

struct search {
    struct finding_store *finding_store;
    struct bisection *bisection;
    struct arena *arena;
    const char *folder, *tree, *root; /* ours; the clone in it; the project in that */
    struct checkout checkout;
    struct strings harnesses; /* in the user's checkout, relative to its root */
};

static struct strings lines_of(struct arena *arena, struct bytes text) {
    struct strings lines = {0};
    for (struct bytes line; bytes_next_line(&text, &line);)
        strings_add(arena, &lines, arena_copy(arena, line));
    return lines;
}

/* A harness is often younger than the defect that it finds. */
static bool lend_harnesses(const struct search *search, struct error *error) {
    struct buffer text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < search->harnesses.count; i++) {
        const char *path = search->harnesses.items[i];
        if (!path_exists(path) && !text_starts(path, "../"))
            ok = file_read(path_join(search->arena, search->finding_store->project->root, path),
                           SOURCE_MAX_BYTES, &text, error) &&
                 file_replace_lazily(path, buffer_view(&text), error);
    }
    buffer_release(&text);
    return ok;
}

static const char *probe_commit(const struct search *search, struct project *project,
                                const struct build *build, const char **why) {
    struct triage triage;
    struct sequence sequence = sequence_decode(&project->arena, search->bisection->input);
    const char *result = "good";
    triage_open(&triage, &(struct finding_store){.project = project}, NULL, build,
                (struct idle_callback){0});
    *why = "the input runs clean";
    for (size_t try = 0; try < CONFIRM_TRIES * build->variant_count && strcmp(result, "good") == 0;
         try++) {
        struct observation seen =
            probe_run(&triage.probe,
                      (struct trial){.variant = try % build->variant_count, .sequence = &sequence},
                      now() + START_SECONDS + build->target->timeout);
        struct faults faults = seen.result == TRIAL_FAULT
                                   ? faults_seen(&triage, search->arena, &seen)
                                   : (struct faults){0};
        for (size_t i = 0; i < faults.count; i++)
            result = fault_has_id(&faults.items[i], search->bisection->id) ? "bad" : result;
        if (faults.count)
            *why = arena_printf(
                search->arena, "%s%s",
                strcmp(result, "bad") == 0 ? "" : "another signature: ", faults.items->summary);
        if (seen.result == TRIAL_LATE || seen.result == TRIAL_BROKEN) {
            result = "skip";
            *why = arena_printf(search->arena, "%s",
                                triage.probe.blocker.reason ? triage.probe.blocker.reason
                                                            : "it did not run");
        }
        if (seen.cause == CAUSE_HANG)
            break;
    }
    triage_close(&triage);
    return result;
}

/* Builds and probes what is checked out. */
static bool try_commit(const struct search *search, const char *commit, const char **result,
                       struct error *error) {
    const struct project *user = search->finding_store->project;
    struct project project = {.root = search->root,
                              .start = search->root,
                              .compiler = user->compiler,
                              .config = user->config,
                              .state = path_join(search->arena, search->folder, "state"),
                              .cache = path_join(search->arena, search->folder, "cache")};
    struct builder builder;
    struct strings unfetched = {0};
    struct build build = {.blocker.reason = "the project's folder is not there"};
    bool ok = GIT(search->arena, search->tree, NULL, error, "clean", "-qfdx") &&
              submodules_fill(search->arena, &search->checkout, &unfetched, error);
    if (ok && chdir(search->root) == 0) {
        ok = lend_harnesses(search, error) && checkout_redirect_files(&search->checkout, error) &&
             builder_init(&builder, &project, false, error);
        builder.for_base = true;
        ok = ok && build_one(&builder,
                             checkout_target(&search->checkout, &project, user->config_path,
                                             search->bisection->target),
                             &build, error);
        if (ok)
            checkout_check_reads(&search->checkout, &builder, &build);
    }
    submodules_explain(search->arena, unfetched, &build.blocker);
    const char *why = build.blocker.reason;
    *result = !ok || why ? "skip" : probe_commit(search, &project, &build, &why);
    if (ok && !events_interrupt())
        search->bisection->progress(search->bisection->context, commit, *result, why);
    project_close(&project);
    submodules_remove(&search->checkout);
    ok = ok && GIT(search->arena, search->tree, NULL, error, "clean", "-qfdx") &&
         GIT(search->arena, search->tree, NULL, error, "reset", "-q", "--hard");
    return (chdir(user->root) == 0 || error_system(error, "enter the folder", user->root)) && ok &&
           (!events_interrupt() || error_set(error, "interrupted"));
}

static bool resolve(const struct search *search, const char *revision, const char **commit,
                    struct error *error) {
    struct bytes output;
    if (!GIT(search->arena, NULL, &output, error, "rev-parse", "--verify", "--quiet",
             "--end-of-options", arena_printf(search->arena, "%s^{commit}", revision))) {
        error_usage(error, "'%s' is not a commit of this repository", revision);
        return error_hint(
            error,
            "name a branch, tag or commit; a shallow clone needs `git fetch --unshallow` first");
    }
    *commit = output.data;
    return true;
}

/* git takes both ends on trust, and would then name a commit whatever the truth. */
static bool check_end(const struct search *search, const char *commit, const char *typed,
                      const char *expected, struct error *error) {
    const char *result;
    if (!GIT(search->arena, search->tree, NULL, error, "checkout", "-qf", "--detach", commit) ||
        !try_commit(search, commit, &result, error))
        return false;
    if (strcmp(result, expected) == 0 ||
        (strcmp(result, "skip") == 0 && strcmp(expected, "good") == 0))
        return true;
    if (strcmp(expected, "good") == 0) {
        error_usage(error, "the finding is already there at %s", typed);
        return error_hint(error, "give an older commit to --good");
    }
    error_usage(error, "the finding does not show at %s", typed);
    return error_hint(error,
                      "commit the change that has it, or name a commit that has it with --bad");
}

static bool narrow(const struct search *search, const char *good, const char *bad,
                   struct error *error) {
    struct arena *arena = search->arena;
    struct strings tried = {0};
    struct bytes output;
    struct error ending;
    STRINGS_ADD(arena, &tried, good, bad);
    if (!GIT(arena, search->tree, NULL, error, "bisect", "start", bad, good, "--"))
        return false;
    for (;;) {
        const char *result;
        if (!GIT(arena, search->tree, &output, error, "rev-list", "refs/bisect/bad", "--not",
                 "--glob=refs/bisect/good-*", "--"))
            return false;
        search->bisection->candidates = lines_of(arena, output);
        if (!GIT(arena, search->tree, &output, error, "rev-parse", "HEAD"))
            return false;
        if (search->bisection->candidates.count <= 1 || strings_contain(tried, output.data))
            return search->bisection->candidates.count ||
                   error_set(error, "git bisect left no candidate");
        strings_add(arena, &tried, output.data);
        if (!try_commit(search, output.data, &result, error))
            return false;
        /* It fails when only skipped commits are left, which the next round sees as well. */
        if (!GIT(arena, search->tree, NULL, &ending, "bisect", result) &&
            !strstr(ending.message, "skip")) {
            *error = ending;
            return false;
        }
    }
}

bool bisect_run(struct finding_store *finding_store, struct bisection *bisection,
                struct error *error) {
    struct project *project = finding_store->project;
    struct arena *arena = &project->arena;
    struct search search = {finding_store, bisection, arena};
    struct strings sources = {0};
    struct bytes top, subject = {0};
    const char *good = "", *bad = "";
    if (!GIT(arena, NULL, &top, error, "rev-parse", "--show-toplevel"))
        return error_refuse(error, "run it in a checkout",
                            "bisect needs a git repository, and %s is not in one", project->root);
    if (!resolve(&search, bisection->good, &good, error) ||
        !resolve(&search, bisection->bad, &bad, error))
        return false;
    if (strcmp(good, bad) == 0 ||
        !GIT(arena, NULL, NULL, error, "merge-base", "--is-ancestor", good, bad))
        return error_refuse(error, "give --good a commit that --bad descends from",
                            "%s is not an earlier commit in the history of %s", bisection->good,
                            bisection->bad);
    for (size_t i = 0; i < bisection->target->sources.count; i++)
        pattern_expand(arena, bisection->target->sources.items[i], &sources);
    for (size_t i = 0; i < sources.count; i++)
        if (source_language(sources.items[i]) != LANGUAGE_NONE &&
            source_defines_harness(sources.items[i]))
            strings_add(arena, &search.harnesses, sources.items[i]);
    search.folder =
        path_absolute(arena, arena_printf(arena, "%s/bisect-%d", project->state, (int)getpid()));
    search.tree = path_join(arena, search.folder, "tree");
    search.root = strcmp(top.data, project->root) == 0
                      ? search.tree
                      : path_join(arena, search.tree, path_relative(top.data, project->root));
    search.checkout =
        (struct checkout){path_real(arena, top.data), path_real(arena, project->root), search.tree};
    path_remove(search.folder);
    bool ok = GIT(arena, NULL, NULL, error, "clone", "-q", "--shared", "--no-checkout", "--",
                  top.data, search.tree) &&
              check_end(&search, bad, bisection->bad, "bad", error) &&
              check_end(&search, good, bisection->good, "good", error) &&
              narrow(&search, good, bad, error) && bisection->candidates.items &&
              GIT(arena, search.tree, &subject, error, "log", "-1", "--format=%s",
                  bisection->candidates.items[0], "--");
    bisection->subject = subject.data;
    path_remove(search.folder);
    return ok;
}
