#include "cli/flags.h"

enum { MAX_JOBS = 1024, MAX_WORKERS = 1000 };

/* The option that a flag sets. Its C type decides how the value is read, unless that is given. */
#define SETS_AS(type, field) type, offsetof(struct options, field)
#define SETS(field)                                                                                \
    SETS_AS(_Generic(((struct options *)0)->field,                                                 \
                bool: FLAG_SWITCH,                                                                 \
                const char *: FLAG_TEXT,                                                           \
                double: FLAG_DURATION,                                                             \
                uint64_t: FLAG_COUNT,                                                              \
                struct shard: FLAG_SHARD),                                                         \
            field)
#define WORDS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }

static const char common_flags[] = "-C --config --state --cache --json --help";

const struct flag flags[] = {
    {"--time", "DURATION", "the time box, such as 90, 5m or 1h", SETS(time), BOX_MAX_SECONDS},
    {"--build-time", "DURATION", "the limit for building (default: 30m)", SETS(build_time)},
    {"--jobs", "N", "cores to use (default: all that are usable)", SETS(jobs), MAX_JOBS},
    {"--seed", "N", "seed of the random choices (default: a new one)", SETS(seed), INT64_MAX},
    {"--runs", "N", "stop each target after N executions; repeats exactly with --seed and --jobs 1",
     SETS(runs), INT64_MAX},
    {"--episodes", "N", "stop each model after N episodes", SETS(episodes), INT64_MAX},
    {"--steps", "N", "the steps of a model's episode (default: 40)", SETS(steps), MAX_STEPS},
    {"--include-held", "", "also send a model's held actions", SETS(include_held)},
    {"--engine", "NAMES", "auto, or of native, libfuzzer, afl, honggfuzz and blind, with commas",
     SETS(engine), .choices = engine_names},
    {"--compiler", "NAME", "such as gcc or clang-19 (default: the best one found)",
     SETS(project.compiler)},
    {"--base", "REV", "what the change is against, such as origin/main", SETS(base)},
    {"--coverage", "", "measure line coverage for the receipt, as --base does", SETS(coverage)},
    {"--save-baseline", "", "write fuzz/baseline.json, which later runs are held to",
     SETS(save_baseline)},
    {"--repo", "OWNER/NAME", "the repository (default: the CI job's)", SETS(repository)},
    {"--pr", "N", "the pull or merge request (default: the CI job's)", SETS(request), INT32_MAX},
    {"--sha", "COMMIT", "the head of the pull request (default: the CI job's)", SETS(commit)},
    {"--api-url", "URL", "the forge's API (default: the CI job's)", SETS(api_url)},
    {"--name", "TEXT", "tells this job from others that report on the same change, as in a matrix",
     SETS(name)},
    {"--redact", "", "leave stacks, sources and inputs out, for a public repository", SETS(redact)},
    {"--openapi", "FILE", "draft the model of an HTTP service from this file", SETS(openapi)},
    {"--ci", "FORGE", "also write workflows, for github or gitlab", SETS(ci),
     .choices = WORDS("github", "gitlab")},
    {"--source", "URL", "the git URL that the workflows build fuzzgate from", SETS(source)},
    {"--shard", "I/N", "do the Ith of N parts: some targets, or some of one's effort", SETS(shard)},
    {"--fail-fast", "", "stop at the first new finding", SETS(fail_fast)},
    {"--until-flat", "DURATION", "stop once no new edge has come for so long", SETS(until_flat)},
    {"--on-finding", "COMMAND", "run by sh for each new finding, which is on its stdin as JSON",
     SETS(on_finding)},
    {"--min-free", "SIZE", "stop when the disk has less room (default: 128MiB)",
     SETS_AS(FLAG_SIZE, min_free)},
    {"--on", "PLACE", "local or slurm", SETS(on), .choices = WORDS("local", "slurm")},
    {"--workers", "N", "Slurm jobs, or calls to a model at one time (default: 1)", SETS(workers),
     MAX_WORKERS},
    {"--max-calls", "N", "the most calls to the model (default: 50)", SETS(max_calls), INT64_MAX},
    {"--max-tokens", "N", "the most tokens, sent and received (default: 500000)", SETS(max_tokens),
     INT64_MAX},
    {"--no-model", "", "ask no language model, even if one is configured", SETS(no_model)},
    {"--compare", "", "give fuzzing alone, the model alone and both the same time", SETS(compare)},
    {"--watch", "", "keep showing it until it ends", SETS(watch)},
    {"--follow", "", "keep printing until the campaign ends", SETS(follow)},
    {"--stats", "", "show what each means of the engine cost and gave", SETS(stats)},
    {"--dry-run", "", "print what would be done, and do nothing", SETS(dry_run)},
    {"--kind", "KIND", "only targets of this kind", SETS(kind), .choices = kind_names},
    {"--tag", "TAG", "only targets with this tag", SETS(tag)},
    {"--posture", "POSTURE", "only required, optional or held targets", SETS(posture),
     .choices = posture_names},
    {"--format", "FORMAT",
     "text or json; of a report markdown, html, sarif or junit; of coverage lcov", SETS(format),
     .choices = WORDS("text", "json", "markdown", "html", "sarif", "junit", "lcov")},
    {"--output", "PATH", "where to write", SETS(output)},
    {"--status", "STATUS", "only findings with this status", SETS(status),
     .choices = WORDS("new", "known", "unconfirmed", "flaky", "fixed", "rejected")},
    {"--in-state", "STATE", "only reports in this state", SETS(report_state),
     .choices = WORDS("open", "unreviewed", "confirmed", "rejected", "stale")},
    {"--target", "TARGET", "only findings of this target", SETS(target)},
    {"--reason", "TEXT", "why (required)", SETS(reason)},
    {"--until", "YYYY-MM-DD", "the last day on which this holds", SETS_AS(FLAG_DATE, until)},
    {"--good", "REV", "a commit without the finding (required)", SETS(good)},
    {"--bad", "REV", "a commit with the finding (default: HEAD)", SETS(bad)},
    {"--raw", "", "add an archive as one input, and do not unpack it", SETS(raw)},
    {"--max-size", "SIZE", "the most that a corpus may hold, such as 100MiB",
     SETS_AS(FLAG_SIZE, retention.max_size)},
    {"--max-count", "N", "the most files in a corpus", SETS(retention.max_count), INT64_MAX},
    {"--max-age", "DURATION", "the age past which a file goes, such as 90d",
     SETS(retention.max_age)},
    {"--accept-loss", "", "go ahead although the corpus reaches far less than it has before",
     SETS(accept_loss)},
    {"--store", "STORE",
     "take in all that this store has first, and replace that with what is kept", SETS(store)},
    {"-C", "DIR", "work as if started in DIR", SETS(project.folder)},
    {"--config", "FILE", "the configuration (default: fuzzgate.yaml)", SETS(project.config)},
    {"--state", "DIR", "corpus, findings and receipts (default: .fuzzgate)", SETS(project.state)},
    {"--cache", "DIR", "builds (default: build in the state)", SETS(project.cache)},
    {"--json", "", "print one JSON document on stdout", SETS(json)},
    {"--help", "", "print this", SETS(help)},
    {0},
};

static bool has_word(const char *words, const char *word) {
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[strlen(word)] == ' ' || !at[strlen(word)]))
            return true;
    return false;
}

bool command_takes(const struct subcommand *command, const struct flag *flag) {
    return has_word(common_flags, flag->name) || (command && has_word(command->flags, flag->name));
}
