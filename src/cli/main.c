#include "base/environment.h"
#include "base/text.h"
#include "base/tokens.h"
#include "build/rewrite.h"
#include "cli/cli.h"
#include "cli/terminal.h"
#include "os/confine.h"
#include "os/events.h"
#include "os/process.h"
#include "os/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void print_error(const struct error *error) {
    struct page page = {.colour = wants_colour(STDERR_FILENO)};
    page_message(&page, STYLE_BAD, "error", error->message);
    if (*error->hint)
        page_line(&page, STYLE_PLAIN, "  fix: %s", error->hint);
    terminal_say(&page);
}

/* Builds call fuzzgate back between the stages of a compiler. */
static int run_stage(struct strings words) {
    struct strings rest = {words.items + 1, words.count - 1, 0};
    struct page printed = {0};
    struct error error = {0};
    bool ok =
        strcmp(words.items[0], REWRITE_CLANG_COMMAND) != 0
            ? rewrite_gcc_stage(rest, strcmp(words.items[0], REWRITE_BRANCHES_COMMAND) == 0, &error)
            : events_start(&error) && rewrite_clang_compile(rest, &printed.text, &error);
    bool explained = printed.text.size > 0;
    terminal_say(&printed);
    if (!ok && !explained)
        print_error(&error);
    return !ok;
}

/* A descriptor of ours must not take the number of a standard stream that the caller closed. */
static void fill_standard_streams(void) {
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        ;
    if (fd >= 0)
        close(fd);
}

static void protect_project(const struct project *project) {
    const char *const folders[] = {project->root, project->state, project->cache};
    for (size_t i = 0; i < LENGTH(folders); i++)
        if (folders[i])
            confine_protect(folders[i]);
    for (size_t i = 0; i < project->config.targets.count; i++)
        environment_mask_passed(project->config.targets.items[i]->pass_env);
}

static enum status dispatch(struct call *call, struct strings words) {
    if (words.count == 1 &&
        (strcmp(words.items[0], "--version") == 0 || strcmp(words.items[0], "version") == 0)) {
        page_line(&call->page, STYLE_PLAIN, "fuzzgate " FUZZGATE_VERSION);
        return STATUS_PASS;
    }
    if (!arguments_parse(call, words, &call->command))
        return STATUS_ERROR;
    const struct subcommand *command = call->command;
    if (call->options.help) {
        call->options.json = false;
        help_write(&call->page, command);
        return STATUS_PASS;
    }
    process_adopt_orphans();
    /* When a campaign's worker is killed, its leg saves its work and ends by itself. */
    if ((command->form != FORM_WORKER && !watchdog_start(&call->error)) ||
        !events_start(&call->error))
        return STATUS_ERROR;
    if (!project_open(&call->project, &call->options.project, &call->error) &&
        (!command->standalone || !call->project.root))
        return STATUS_ERROR;
    protect_project(&call->project);
    enum status status = command->run(call);
    if (status == STATUS_ERROR || !call->finding_store.failed)
        return status;
    call->error = call->finding_store.failure;
    return STATUS_ERROR;
}

static void fill_hint(struct call *call) {
    if (*call->error.hint)
        return;
    if (call->error.usage)
        error_hint(&call->error, "`fuzzgate %s%s--help` shows what it takes, with an example",
                   call->command ? call->command->name : "", call->command ? " " : "");
    else
        error_hint(
            &call->error,
            "run it again, since what was saved is intact; `fuzzgate doctor` checks this machine");
}

static enum status conclude(struct call *call, enum status status) {
    struct page notice = {.colour = wants_colour(STDERR_FILENO)};
    if (call->project.notice)
        page_message(&notice, STYLE_WARN, "warning", call->project.notice);
    terminal_say(&notice);
    if (status == STATUS_ERROR) {
        json_t *error = json_object();
        fill_hint(call);
        json_put_text(error, "message", call->error.message);
        json_put_text(error, "fix", call->error.hint);
        json_object_set_new(call->document, "error", error);
    }
    if (call->options.json) {
        buffer_truncate(&call->page.text, 0);
        json_write(&call->page.text, call->document);
    }
    if (!terminal_write(STDOUT_FILENO, buffer_view(&call->page.text)) && status != STATUS_ERROR &&
        errno != EPIPE) {
        error_system(&call->error, "write to", "stdout");
        status = STATUS_ERROR;
    }
    if (status != STATUS_ERROR)
        return status;
    print_error(&call->error);
    return call->error.usage ? STATUS_USAGE : STATUS_BROKEN;
}

int main(int argc, char **argv) {
    struct strings words = {(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0, 0};
    if (words.count > 1 &&
        text_index(argv[1], (const char *[]){REWRITE_GCC_COMMAND, REWRITE_BRANCHES_COMMAND,
                                             REWRITE_CLANG_COMMAND, NULL}) >= 0)
        return run_stage(words);
    fill_standard_streams();
    struct call call = {.options.project.program = argc > 0 ? argv[0] : "fuzzgate",
                        .document = json_object(),
                        .page.colour = wants_colour(STDOUT_FILENO)};
    call.tokens = tokens_take(&call.arena);
    enum status status = dispatch(&call, words);
    watchdog_finish();
    status = conclude(&call, status);
    json_decref(call.document);
    page_release(&call.page);
    project_close(&call.project);
    arena_release(&call.arena);
    return events_interrupt() ? 128 + events_interrupt() : (int)status;
}
