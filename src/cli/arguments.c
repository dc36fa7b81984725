#include "cli/arguments.h"

#include "base/text.h"
#include "base/units.h"

enum {
    MAX_JOBS = 1024,
    MAX_SHARDS = 100000,
    MAX_WORKERS = 1000,
    CAMPAIGN_MAX_SECONDS = 366 * 86400
};

enum flag_type {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_DURATION,
    FLAG_SIZE,
    FLAG_COUNT,
    FLAG_SEED,
    FLAG_SHARD,
    FLAG_DATE
};

struct flag {
    const char *name, *value, *summary;
    enum flag_type type;
    size_t offset;
    uint64_t most;
};

#define AT(field) offsetof(struct options, field)

static const char common_flags[] = "-C --config --state --cache --json --help";

static const struct flag flags[] = {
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
     FLAG_TEXT, AT(engine)},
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
    {"--ci", "FORGE", "also write workflows, for github or gitlab", FLAG_TEXT, AT(ci)},
    {"--shard", "I/N", "do the Ith of N parts: some targets, or some of one's effort", FLAG_SHARD,
     AT(shard)},
    {"--fail-fast", "", "stop at the first new finding", FLAG_SWITCH, AT(fail_fast)},
    {"--until-flat", "DURATION", "stop once no new edge has come for so long", FLAG_DURATION,
     AT(until_flat)},
    {"--on-finding", "COMMAND", "run by sh for each new finding, which is on its stdin as JSON",
     FLAG_TEXT, AT(on_finding)},
    {"--min-free", "SIZE", "stop when the disk has less room (default: 128MiB)", FLAG_SIZE,
     AT(min_free)},
    {"--on", "PLACE", "local or slurm", FLAG_TEXT, AT(on)},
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
    {"--kind", "KIND", "only targets of this kind", FLAG_TEXT, AT(kind)},
    {"--tag", "TAG", "only targets with this tag", FLAG_TEXT, AT(tag)},
    {"--posture", "POSTURE", "only required, optional or held targets", FLAG_TEXT, AT(posture)},
    {"--format", "FORMAT",
     "text or json; of a report markdown, html, sarif or junit; of coverage lcov", FLAG_TEXT,
     AT(format)},
    {"--output", "PATH", "where to write", FLAG_TEXT, AT(output)},
    {"--status", "STATUS", "only findings with this status", FLAG_TEXT, AT(status)},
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
};

static bool has_word(const char *words, const char *word) {
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[strlen(word)] == ' ' || !at[strlen(word)]))
            return true;
    return false;
}

static bool takes(const struct subcommand *command, const struct flag *flag) {
    return has_word(common_flags, flag->name) || (command && has_word(command->flags, flag->name));
}

static bool parse_shard(struct arena *arena, const char *text, struct shard *shard,
                        struct error *error) {
    const char *slash = strchr(text, '/');
    if (slash && parse_count(slash + 1, 1, MAX_SHARDS, &shard->count, error) &&
        parse_count(arena_copy(arena, bytes_until(bytes_of(text), "/")), 1, shard->count,
                    &shard->index, error))
        return true;
    error_usage(error, "'%s' is not a shard", text);
    return error_hint(error, "write I/N, with I from 1 to N, as in 1/4");
}

static bool set_value(struct call *call, const struct subcommand *command, const struct flag *flag,
                      const char *value) {
    bool of_campaign = command && text_starts(command->name, "campaign");
    double longest = of_campaign ? CAMPAIGN_MAX_SECONDS : (double)flag->most;
    void *field = (char *)&call->options + flag->offset;
    struct error *error = &call->error;
    if (!bytes_trim(bytes_of(value)).size)
        return error_usage(error, "the value is blank");
    switch (flag->type) {
    case FLAG_DURATION:
        if (!parse_duration(value, field, error))
            return false;
        if (!flag->most || *(double *)field <= longest)
            return true;
        error_usage(error, "'%s' is past the limit of %s", value, label_duration(longest).text);
        return error_hint(error, "%s",
                          of_campaign ? "a campaign is for at most a year" : box_too_long_hint);
    case FLAG_SIZE:
        return parse_size(value, field, error);
    case FLAG_COUNT:
    case FLAG_SEED:
        call->options.has_seed |= flag->type == FLAG_SEED;
        return parse_count(value, flag->type == FLAG_COUNT, flag->most, field, error);
    case FLAG_SHARD:
        return parse_shard(&call->arena, value, field, error);
    default:
        *(const char **)field = value;
        return flag->type != FLAG_DATE || check_date(value, error);
    }
}

static bool take_flag(struct call *call, const struct subcommand *command, struct strings words,
                      size_t *at) {
    const char *word = words.items[*at], *value = strchr(word, '=');
    const char *name = arena_copy(
        &call->arena, bytes_until(bytes_of(strcmp(word, "-h") == 0 ? "--help" : word), "="));
    struct strings names = {0};
    for (const struct flag *flag = flags; flag < flags + LENGTH(flags); flag++) {
        if (!takes(command, flag))
            continue;
        strings_add(&call->arena, &names, flag->name);
        if (strcmp(flag->name, name) != 0)
            continue;
        if (flag->type == FLAG_SWITCH) {
            *((bool *)&call->options + flag->offset) = true;
            return !value || error_usage(&call->error, "%s takes no value", name);
        }
        value = value ? value + 1 : words.items[++*at];
        if (!value)
            return error_usage(&call->error, "%s needs a value: %s %s", name, name, flag->value);
        return set_value(call, command, flag, value) || error_locate(&call->error, "%s", name);
    }
    error_usage(&call->error, "%s has no flag %s", command ? command->name : "fuzzgate", name);
    return error_suggest(&call->error, name, names.items);
}

/* `typed` is one word or two. It is complete if `*command` gets set. */
static bool find_command(struct call *call, const char *typed, const struct subcommand **command) {
    struct strings names = {0};
    const char *group = arena_printf(&call->arena, "%s ",
                                     arena_copy(&call->arena, bytes_until(bytes_of(typed), " ")));
    for (const struct subcommand *row = commands; row->name; row++) {
        if (strcmp(row->name, typed) == 0)
            *command = row;
        if (*command || (!strchr(typed, ' ') && text_starts(row->name, group)))
            return true;
        const char *name = strchr(typed, ' ')
                               ? row->name
                               : arena_copy(&call->arena, bytes_until(bytes_of(row->name), " "));
        if (row->summary && (!strchr(typed, ' ') || text_starts(row->name, group)) &&
            !strings_contain(names, name))
            strings_add(&call->arena, &names, name);
    }
    error_usage(&call->error, "there is no command '%s'", typed);
    return error_suggest(&call->error, typed, names.items);
}

static bool check_count(struct call *call, const struct subcommand *command, const char *typed) {
    if (!command) {
        struct strings names = {0};
        for (const struct subcommand *row = commands; row->name; row++)
            if (row->summary && (!typed || text_starts(row->name, typed)))
                strings_add(&call->arena, &names, row->name);
        error_usage(&call->error, typed ? "%s needs a subcommand" : "no command was given", typed);
        return typed
                   ? error_hint(&call->error, "choose one of: %s",
                                strings_join(&call->arena, names, ", "))
                   : error_hint(
                         &call->error,
                         "`fuzzgate --help` lists them; `fuzzgate run fuzz.c parser.c` is a start");
    }
    if (call->arguments.count >= command->least && call->arguments.count <= command->most)
        return true;
    if (call->arguments.count > command->most)
        error_usage(&call->error, "%s does not expect '%s'", command->name,
                    call->arguments.items[command->most]);
    else
        error_usage(&call->error, "%s needs %s", command->name, command->arguments);
    return error_hint(&call->error, "usage: fuzzgate %s %s", command->name, command->arguments);
}

bool arguments_parse(struct call *call, struct strings words, const struct subcommand **command) {
    const char *typed = NULL;
    bool flags_ended = false, ok = true;
    *command = NULL;
    for (size_t at = 0; ok && at < words.count; at++) {
        const char *word = words.items[at];
        if (!flags_ended && strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && word[0] == '-' && word[1])
            ok = take_flag(call, *command, words, &at);
        else if (*command)
            strings_add(&call->arena, &call->arguments, word);
        else if (!typed && strcmp(word, "help") == 0)
            call->options.help = true;
        else
            ok = find_command(
                call, typed = typed ? arena_printf(&call->arena, "%s %s", typed, word) : word,
                command);
    }
    call->options.json |= !ok && strings_contain(words, "--json");
    return ok && (call->options.help || check_count(call, *command, typed));
}

void arguments_help(struct page *page, const struct subcommand *command) {
    if (command) {
        page_line(page, STYLE_STRONG, "usage: fuzzgate %s %s", command->name, command->arguments);
        page_line(page, STYLE_PLAIN, "  %s",
                  command->summary ? command->summary : "for fuzzgate itself to call");
    } else {
        page_line(page, STYLE_STRONG, "usage: fuzzgate COMMAND [ARGUMENTS] [FLAGS]");
        page_line(page, STYLE_PLAIN,
                  "  fuzzes a project's harnesses inside a time box: pass, fail or inconclusive");
        page_end_line(page);
        for (const struct subcommand *row = commands; row->name; row++)
            if (row->summary)
                page_line(page, STYLE_PLAIN, "  %-18s %s", row->name, row->summary);
    }
    page_end_line(page);
    for (const struct flag *flag = flags; flag < flags + LENGTH(flags); flag++)
        if (takes(command, flag))
            page_line(page, STYLE_PLAIN, "  %s %-*s %s", flag->name, 21 - (int)strlen(flag->name),
                      flag->value, flag->summary);
    if (!command) {
        page_end_line(page);
        page_line(
            page, STYLE_PLAIN,
            "`fuzzgate COMMAND --help` lists a command's own flags; --version prints the version.");
        page_line(page, STYLE_PLAIN,
                  "Exit: 0 pass, 1 fail, 2 bad usage, 3 inconclusive, 4 fuzzgate's own failure.");
    }
}
