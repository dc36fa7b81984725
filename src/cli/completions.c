/* Completions for shells. Each script takes the words that are no flags as the command so far. */
#include "base/text.h"
#include "cli/flags.h"

/* A word of a command's name, and those that come before it. */
struct command_words {
    struct command_word {
        const char *before, *word, *summary;
    } *items;
    size_t count, capacity;
};

static struct command_words list_command_words(struct arena *arena) {
    struct command_words all = {0};
    struct strings groups = {0};
    for (const struct subcommand *row = commands; row->name; row++) {
        const char *second = strchr(row->name, ' '),
                   *first = arena_copy(arena, bytes_until(bytes_of(row->name), " "));
        if (!row->summary)
            continue;
        if (strings_add_once(arena, &groups, first))
            *LIST_PUSH(arena, &all) =
                (struct command_word){"", first, second ? "a group of commands" : row->summary};
        if (second)
            *LIST_PUSH(arena, &all) = (struct command_word){first, second + 1, row->summary};
    }
    return all;
}

static const char *choices_of(struct arena *arena, const struct flag *flag) {
    struct strings choices = {0};
    if (flag->choices)
        strings_add_array(arena, &choices, flag->choices);
    return strings_join(arena, choices, " ");
}

static const char *valued_flags(struct arena *arena, const char *separator) {
    struct strings names = {0};
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->type != FLAG_SWITCH)
            strings_add(arena, &names, flag->name);
    return strings_join(arena, names, separator);
}

static const char *offer(struct arena *arena, const char *word, const char *summary,
                         bool described) {
    return shell_quote(arena, described ? arena_printf(arena, "%s:%s", word, summary) : word);
}

/* The flags of a command, or those that all take if that is NULL. */
static void write_flag_offers(struct buffer *out, struct arena *arena,
                              const struct subcommand *command, bool described) {
    buffer_printf(out, "        %s*) offers=(",
                  command ? arena_printf(arena, "'%s '", command->name) : "");
    for (const struct flag *flag = flags; flag->name; flag++)
        if (command_takes(command, flag))
            buffer_printf(out, " %s", offer(arena, flag->name, flag->summary, described));
    buffer_add_text(out, " ) ;;\n");
}

/* For bash and zsh alike: fills `offers` from `before`, the words typed, and `current`. */
static void write_offer_selection(struct buffer *out, struct arena *arena, bool described) {
    struct command_words all = list_command_words(arena);
    buffer_printf(out,
                  "    local typed='' valued='' word\n"
                  "    local -a offers\n"
                  "    for word in \"${before[@]}\"; do\n"
                  "        if [[ $valued ]]; then [[ $word == '=' ]] || valued=''; continue; fi\n"
                  "        case $word in\n"
                  "        %s) valued=$word ;;\n"
                  "        -*) ;;\n"
                  "        *) typed+=\"$word \" ;;\n"
                  "        esac\n"
                  "    done\n"
                  "    if [[ $valued ]]; then\n        case $valued in\n",
                  valued_flags(arena, "|"));
    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->choices)
            buffer_printf(out, "        %s) offers=(%s) ;;\n", flag->name, choices_of(arena, flag));
    buffer_add_text(out,
                    "        esac\n    elif [[ $current == -* ]]; then\n        case $typed in\n");
    for (const struct subcommand *row = commands; row->name; row++)
        if (row->summary)
            write_flag_offers(out, arena, row, described);
    write_flag_offers(out, arena, NULL, described);
    buffer_add_text(out, "        esac\n    else\n");
    FOR_EACH(one, all)
        buffer_printf(out, "        [[ $typed == '%s%s' ]] && offers+=(%s)\n", one->before,
                      *one->before ? " " : "", offer(arena, one->word, one->summary, described));
    buffer_add_text(out, "    fi\n");
}

static void write_bash(struct buffer *out, struct arena *arena) {
    buffer_add_text(out, "_fuzzgate() {\n"
                         "    local current=${COMP_WORDS[COMP_CWORD]} "
                         "before=(\"${COMP_WORDS[@]:1:COMP_CWORD-1}\")\n");
    write_offer_selection(out, arena, false);
    buffer_add_text(
        out, "    mapfile -t COMPREPLY < <(compgen -W \"${offers[*]}\" -- \"${current#=}\")\n}\n"
             "complete -o default -F _fuzzgate fuzzgate\n");
}

static void write_zsh(struct buffer *out, struct arena *arena) {
    buffer_add_text(
        out, "#compdef fuzzgate\n"
             "    local current=$PREFIX\n    local -a before=(\"${(@)words[2,CURRENT-1]}\")\n");
    write_offer_selection(out, arena, true);
    buffer_add_text(out, "    if (($#offers)); then _describe fuzzgate offers; else _files; fi\n");
}

static void write_fish(struct buffer *out, struct arena *arena) {
    struct command_words all = list_command_words(arena);
    buffer_printf(out,
                  "function __fuzzgate_after\n"
                  "    set -l typed ''\n    set -l valued 0\n"
                  "    for word in (commandline -opc)[2..]\n"
                  "        if test $valued = 1\n            set valued 0\n"
                  "        else if contains -- $word %s\n            set valued 1\n"
                  "        else if not string match -q -- '-*' $word\n            set typed "
                  "\"$typed$word \"\n"
                  "        end\n    end\n"
                  "    for pattern in $argv\n        string match -q -- $pattern $typed; and "
                  "return\n    end\n"
                  "    false\nend\n",
                  valued_flags(arena, " "));
    FOR_EACH(one, all)
        buffer_printf(out, "complete -c fuzzgate -f -n \"__fuzzgate_after '%s%s'\" -a %s -d %s\n",
                      one->before, *one->before ? " " : "", one->word,
                      shell_quote(arena, one->summary));
    for (const struct flag *flag = flags; flag->name; flag++) {
        buffer_add_text(out, "complete -c fuzzgate -n \"__fuzzgate_after");
        for (const struct subcommand *row = commands; row->name; row++)
            if (row->summary && command_takes(row, flag) && !command_takes(NULL, flag))
                buffer_printf(out, " '%s *'", row->name);
        buffer_printf(out, "%s\" %s %s -d %s", command_takes(NULL, flag) ? " '*'" : "",
                      flag->name[1] == '-' ? "-l" : "-s", flag->name + strspn(flag->name, "-"),
                      shell_quote(arena, flag->summary));
        if (flag->choices)
            buffer_printf(out, " -x -a '%s'", choices_of(arena, flag));
        buffer_add_text(out, flag->type == FLAG_SWITCH ? "\n" : " -r\n");
    }
}

enum status command_completions(struct call *call) {
    static const char *const shells[] = {"bash", "zsh", "fish", NULL};
    static void (*const writers[])(struct buffer *, struct arena *) = {write_bash, write_zsh,
                                                                       write_fish};
    int shell;
    if (!call_choice(call, "the shell", call->arguments.items[0], shells, &shell))
        return STATUS_ERROR;
    writers[shell](&call->page.text, &call->arena);
    json_put_text(call->document, "script", buffer_text(&call->page.text));
    return STATUS_PASS;
}
