#include "cli/flags.h"

enum { MAX_JOBS = 1024, MAX_WORKERS = 1000 };

#define AT(field) offsetof(struct options, field)
#define WORDS(...)                                                                                 \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }

static const char common_flags[] = "-C --config --state --cache --json --help";

const struct flag flags[] = {
    {"--time", "DURATION", "the time box, such as 90, 5m or 1h", FLAG_DURATION, AT(time),
     BOX_MAX_SECONDS},
    {"--build-time", "DURATION", "the limit for building (default: 30m)", FLAG_DURATION,
     AT(build_time)},
    {"--jobs", "N", "cores to use (default: all that are usable)", FLAG_COUNT, AT(jobs), MAX_JOBS},
    {"--seed", "N", "seed of the random choices (default: a new one)", FLAG_SEED, AT(seed),
     INT64_MAX},
    {"--runs", "N", "stop each target after N executions; repeats exactly with --seed and --jobs 1",
     FLAG_COUNT, AT(runs), INT64_MAX},
    {"--episodes", "N", "stop each model after N episodes", FLAG_COUNT, AT(episodes), INT64_MAX},
    {"--steps", "N", "the steps of a model's episode (default: 40)", FLAG_COUNT, AT(steps),
     MAX_STEPS},
    {"--include-held", "", "also send a model's held actions", FLAG_SWITCH, AT(include_held)},
    {"--engine", "NAMES", "auto, or of native, libfuzzer, afl, honggfuzz and blind, with commas",
     FLAG_TEXT, AT(engine), .choices = engine_names},
    {"--compiler", "NAME", "such as gcc or clang-19 (default: the best one found)", FLAG_TEXT,
     AT(project.compiler)},
    {"--base", "REV", "what the change is against, such as origin/main", FLAG_TEXT, AT(base)},
    {"--coverage", "", "measure line coverage for the receipt, as --base does", FLAG_SWITCH,
     AT(coverage)},
    {"--save-baseline", "", "write fuzz/baseline.json, which later runs are held to", FLAG_SWITCH,
     AT(save_baseline)},
    {"--repo", "OWNER/NAME", "the repository (default: the CI job's)", FLAG_TEXT, AT(repository)},
    {"--pr", "N", "the pull or merge request (default: the CI job's)", FLAG_COUNT, AT(request),
     INT32_MAX},
    {"--sha", "COMMIT", "the head of the pull request (default: the CI job's)", FLAG_TEXT,
     AT(commit)},
    {"--api-url", "URL", "the forge's API (default: the CI job's)", FLAG_TEXT, AT(api_url)},
    {"--redact", "", "leave stacks, sources and inputs out, for a public repository", FLAG_SWITCH,
     AT(redact)},
    {"--ci", "FORGE", "also write workflows, for github or gitlab", FLAG_TEXT, AT(ci),
     .choices = WORDS("github", "gitlab")},
    {"--shard", "I/N", "do the Ith of N parts: some targets, or some of one's effort", FLAG_SHARD,
     AT(shard)},
    {"--fail-fast", "", "stop at the first new finding", FLAG_SWITCH, AT(fail_fast)},
    {"--until-flat", "DURATION", "stop once no new edge has come for so long", FLAG_DURATION,
     AT(until_flat)},
    {"--on-finding", "COMMAND", "run by sh for each new finding, which is on its stdin as JSON",
     FLAG_TEXT, AT(on_finding)},
    {"--min-free", "SIZE", "stop when the disk has less room (default: 128MiB)", FLAG_SIZE,
     AT(min_free)},
    {"--on", "PLACE", "local or slurm", FLAG_TEXT, AT(on), .choices = WORDS("local", "slurm")},
    {"--workers", "N", "Slurm jobs, or calls to a model at one time (default: 1)", FLAG_COUNT,
     AT(workers), MAX_WORKERS},
    {"--max-calls", "N", "the most calls to the model (default: 50)", FLAG_COUNT, AT(max_calls),
     INT64_MAX},
    {"--max-tokens", "N", "the most tokens, sent and received (default: 500000)", FLAG_COUNT,
     AT(max_tokens), INT64_MAX},
    {"--compare", "", "give fuzzing alone, the model alone and both the same time", FLAG_SWITCH,
     AT(compare)},
    {"--watch", "", "keep showing it until it ends", FLAG_SWITCH, AT(watch)},
    {"--follow", "", "keep printing until the campaign ends", FLAG_SWITCH, AT(follow)},
    {"--stats", "", "show what each means of the engine cost and gave", FLAG_SWITCH, AT(stats)},
    {"--dry-run", "", "print what would be done, and do nothing", FLAG_SWITCH, AT(dry_run)},
    {"--kind", "KIND", "only targets of this kind", FLAG_TEXT, AT(kind), .choices = kind_names},
    {"--tag", "TAG", "only targets with this tag", FLAG_TEXT, AT(tag)},
    {"--posture", "POSTURE", "only required, optional or held targets", FLAG_TEXT, AT(posture),
     .choices = posture_names},
    {"--format", "FORMAT",
     "text or json; of a report markdown, html, sarif or junit; of coverage lcov", FLAG_TEXT,
     AT(format), .choices = WORDS("text", "json", "markdown", "html", "sarif", "junit", "lcov")},
    {"--output", "PATH", "where to write", FLAG_TEXT, AT(output)},
    {"--status", "STATUS", "only findings with this status", FLAG_TEXT, AT(status),
     .choices = WORDS("new", "known", "unconfirmed", "flaky", "fixed", "rejected")},
    {"--target", "TARGET", "only findings of this target", FLAG_TEXT, AT(target)},
    {"--reason", "TEXT", "why (required)", FLAG_TEXT, AT(reason)},
    {"--until", "YYYY-MM-DD", "the last day on which this holds", FLAG_DATE, AT(until)},
    {"--good", "REV", "a commit without the finding (required)", FLAG_TEXT, AT(good)},
    {"--bad", "REV", "a commit with the finding (default: HEAD)", FLAG_TEXT, AT(bad)},
    {"--raw", "", "add an archive as one input, and do not unpack it", FLAG_SWITCH, AT(raw)},
    {"--max-size", "SIZE", "the most that a corpus may hold, such as 100MiB", FLAG_SIZE,
     AT(retention.max_size)},
    {"--max-count", "N", "the most files in a corpus", FLAG_COUNT, AT(retention.max_count),
     INT64_MAX},
    {"--max-age", "DURATION", "the age past which a file goes, such as 90d", FLAG_DURATION,
     AT(retention.max_age)},
    {"-C", "DIR", "work as if started in DIR", FLAG_TEXT, AT(project.folder)},
    {"--config", "FILE", "the configuration (default: fuzzgate.yaml)", FLAG_TEXT,
     AT(project.config)},
    {"--state", "DIR", "corpus, findings and receipts (default: .fuzzgate)", FLAG_TEXT,
     AT(project.state)},
    {"--cache", "DIR", "builds (default: build in the state)", FLAG_TEXT, AT(project.cache)},
    {"--json", "", "print one JSON document on stdout", FLAG_SWITCH, AT(json)},
    {"--help", "", "print this", FLAG_SWITCH, AT(help)},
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
