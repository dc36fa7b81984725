
/* What fuzzgate says about itself: help, the man page and the schemas. */
#include "cli/flags.h"

/* The text of share/receipt.schema.json, which the build embeds. */
extern const char receipt_schema_text[];

static const char purpose[] =
    "fuzzes a project's harnesses inside a time box: pass, fail or inconclusive";
static const char exits[] =
    "0 pass, 1 fail, 2 bad usage, 3 inconclusive, 4 fuzzgate's own failure.";

void help_write(struct page *page, const struct subcommand *command) {
    if (command) {
        page_line(page, STYLE_STRONG, "usage: fuzzgate %s %s", command->name, command->arguments);
        page_line(page, STYLE_PLAIN, "  %s",
                  command->summary ? command->summary : "for fuzzgate itself to call");
    } else {
        page_line(page, STYLE_STRONG, "usage: fuzzgate COMMAND [ARGUMENTS] [FLAGS]");
        page_line(page, STYLE_PLAIN, "  %s", purpose);
        page_end_line(page);
        for (const struct subcommand *row = commands; row->name; row++)
            if (row->summary)
                page_line(page, STYLE_PLAIN, "  %-18s %s", row->name, row->summary);
    }
    page_end_line(page);
    for (const struct flag *flag = flags; flag->name; flag++)
        if (command_takes(command, flag))
            page_line(page, STYLE_PLAIN, "  %s %-*s %s", flag->name, 21 - (int)strlen(flag->name),
                      flag->value, flag->summary);
    page_end_line(page);
    if (command && command->example)
        page_line(page, STYLE_PLAIN, "example: fuzzgate %s%s%s", command->name,
                  *command->example ? " " : "", command->example);
    if (command)
        return;
    page_line(page, STYLE_PLAIN, "example: fuzzgate init && fuzzgate run");
    page_line(
        page, STYLE_PLAIN,
        "`fuzzgate COMMAND --help` lists a command's own flags; --version prints the version.");
    page_line(page, STYLE_PLAIN, "Exit: %s", exits);
}

/* A line of roff: `request`, and then the text, in which a hyphen is the one that is typed. */
PRINTF_LIKE(3) static void roff(struct buffer *out, const char *request, const char *format, ...) {
    SCOPED(buffer) text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    buffer_printf(out, "%s\\&", request);
    for (const char *at = buffer_text(&text); *at; at++)
        if (*at == '"')
            buffer_add_text(out, "\\(dq");
        else
            buffer_printf(out, "%s%c", *at == '-' ? "\\" : "", *at);
    buffer_add_text(out, "\n");
}

static void put_commands(struct arena *arena, struct buffer *out) {
    for (const struct subcommand *row = commands; row->name; row++) {
        struct strings own = {0};
        if (!row->summary)
            continue;
        for (const struct flag *flag = flags; flag->name; flag++)
            if (command_takes(row, flag) && !command_takes(NULL, flag))
                strings_add(arena, &own, flag->name);
        roff(out, ".TP\n.B ", "%s %s", row->name, row->arguments);
        roff(out, "", "%s", row->summary);
        if (own.count)
            roff(out, ".br\n", "Flags: %s", strings_join(arena, own, " "));
        roff(out, ".br\nExample:\n.B ", "fuzzgate %s %s", row->name, row->example);
    }
}

enum status command_manual(struct call *call) {
    struct buffer *out = &call->page.text;
    buffer_add_text(out, ".TH FUZZGATE 1 \"\" \"fuzzgate " FUZZGATE_VERSION "\"\n.nh\n.ad l\n");
    buffer_printf(out, ".SH NAME\nfuzzgate \\- %s\n", purpose);
    roff(out, ".SH SYNOPSIS\n.B fuzzgate\n", "COMMAND [ARGUMENTS] [FLAGS]");
    buffer_add_text(out, ".SH COMMANDS\n");
    put_commands(&call->arena, out);
    buffer_add_text(out, ".SH FLAGS\n");
    for (const struct flag *flag = flags; flag->name; flag++) {
        roff(out, ".TP\n.B ", "%s %s", flag->name, flag->value);
        roff(out, "", "%s%s", flag->summary, command_takes(NULL, flag) ? "; of every command" : "");
    }
    roff(out, ".SH EXIT STATUS\n", "%s", exits);
    roff(out, ".SH SEE ALSO\n", "The manual is installed in share/doc/fuzzgate.");
    return STATUS_PASS;
}

enum status command_schema(struct call *call) {
    int of_receipt;
    if (!call_choice(call, "the schema", call->arguments.items[0],
                     (const char *[]){"config", "receipt", NULL}, &of_receipt))
        return STATUS_ERROR;
    call_set_document(call,
                      of_receipt ? json_loads(receipt_schema_text, 0, NULL) : config_json_schema());
    call->options.json = true;
    return STATUS_PASS;
}
