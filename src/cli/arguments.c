#include "cli/cli.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/flags.h"
#include "config/sources.h"

enum { MAX_SHARDS = 100000, CAMPAIGN_MAX_SECONDS = 366 * 86400 };

static bool parse_shard(struct arena *arena, const char *text, struct shard *shard,
                        struct error *error) {
    const char *slash = strchr(text, '/');
    if (slash && parse_count(slash + 1, 1, MAX_SHARDS, &shard->count, error) &&
        parse_count(arena_copy(arena, bytes_until(bytes_of(text), "/")), 1, shard->count,
                    &shard->index, error))
        return true;
    error_usage(error, "'%s' is not a shard", text);
    return error_hint(error, "write I/N, with I from 1 to N and N up to %d, as in 1/4", MAX_SHARDS);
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
        return error_refuse(error,
                            of_campaign ? "a campaign is for at most a year" : box_too_long_hint,
                            "'%s' is past the limit of %s", value, label_duration(longest).text);
    case FLAG_SIZE:
        return parse_size(value, field, error);
    case FLAG_COUNT:
        call->options.has_seed |= field == &call->options.seed;
        return parse_count(value, field != &call->options.seed, flag->most, field, error);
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
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (!command_takes(command, flag))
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
    bool is_pair = strchr(typed, ' ');
    const char *group = arena_printf(&call->arena, "%.*s ", (int)strcspn(typed, " "), typed);
    for (const struct subcommand *row = commands; row->name; row++) {
        if (strcmp(row->name, typed) == 0)
            *command = row;
        if (*command || (!is_pair && text_starts(row->name, group)))
            return true;
        const char *name =
            is_pair ? row->name : arena_copy(&call->arena, bytes_until(bytes_of(row->name), " "));
        if (row->summary && (!is_pair || text_starts(row->name, group)) &&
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
        if (!typed)
            return error_refuse(
                &call->error,
                "`fuzzgate --help` lists them; `fuzzgate run fuzz.c parser.c` is a start",
                "no command was given");
        error_usage(&call->error, "%s needs a subcommand", typed);
        return error_hint(&call->error, "choose one of: %s",
                          strings_join(&call->arena, names, ", "));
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

/* After source files, `--` may start the arguments of their program. */
static bool names_sources(const struct subcommand *command, struct strings arguments) {
    return text_starts(command->arguments, "[TARGET...") && arguments.count &&
           source_language(arguments.items[0]) != LANGUAGE_NONE;
}

bool arguments_parse(struct call *call, struct strings words, const struct subcommand **command) {
    const char *typed = NULL;
    bool flags_ended = false, ok = true;
    *command = NULL;
    for (size_t at = 0; ok && at < words.count; at++) {
        const char *word = words.items[at];
        if (!flags_ended && strcmp(word, "--") == 0) {
            flags_ended = true;
            if (*command && names_sources(*command, call->arguments))
                strings_add(&call->arena, &call->arguments, PROGRAM_ARGUMENTS_MARK);
        } else if (!flags_ended && word[0] == '-' && word[1]) {
            ok = take_flag(call, *command, words, &at);
        } else if (*command) {
            strings_add(&call->arena, &call->arguments, word);
        } else if (!typed && strcmp(word, "help") == 0) {
            call->options.help = true;
        } else {
            ok = find_command(
                call, typed = typed ? arena_printf(&call->arena, "%s %s", typed, word) : word,
                command);
        }
    }
    call->options.json |= !ok && strings_contain(words, "--json");
    return ok && (call->options.help || check_count(call, *command, typed));
}
