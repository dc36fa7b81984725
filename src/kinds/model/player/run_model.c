/* Plays a model in a process of its own, so that fuzzgate can always end it. See board.h. */
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "kinds/model/http/draft.h"
#include "kinds/model/http/service.h"
#include "kinds/model/player/episodes.h"
#include "os/events.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the words behind "--". */
static char **read_sides(struct session *session, struct strings *writable, char **word,
                         char **end) {
    struct arena *arena = &session->script->lasting;
    struct side next = {0};
    while (end - word > 2 && strcmp(*word, "--") != 0 &&
           session->count + (next.role == SIDE_BASE) < MAX_SIDES) {
        size_t count = 0;
        if (strcmp(*word, "--writable") == 0) {
            strings_add(arena, writable, word[1]);
        } else if (strcmp(*word, "--root") == 0 || strcmp(*word, "--base") == 0) {
            next = (struct side){.role = strcmp(*word, "--base") == 0 ? SIDE_BASE : SIDE_OWN,
                                 .root = word[1]};
        } else {
            struct side *side = &session->sides[session->count++];
            count = smaller(strtoul(word[1], NULL, 10), (size_t)(end - word - 2));
            *side = next;
            side->name = word[0];
            strings_extend(arena, &side->command,
                           (struct strings){(const char **)word + 2, count, 0});
            if (side->role == SIDE_BASE) {
                session->sides[session->count] = *side;
                session->sides[session->count++].role = SIDE_TWIN;
            }
        }
        word += 2 + count;
    }
    return word + (word < end);
}

/* It announces each trace as libFuzzer does, because the probe parses those lines. */
static bool replay(struct play *play, char **words) {
    SCOPED(buffer) trace = {0};
    bool ok = true;
    play->session->is_replaying = true;
    play->session->limits =
        (struct side_limits){strtod(words[0], NULL), strtoull(words[1], NULL, 10)};
    for (char **path = words + 2; ok && *path && !play->faults; path++) {
        dprintf(STDERR_FILENO, "Running: %s\n", *path);
        ok = file_read(*path, TRACE_MAX_BYTES, &trace, &play->session->error) &&
             play_trace(play, arena_bytes(&play->arena, buffer_view(&trace)));
        if (ok && !play->faults)
            dprintf(STDERR_FILENO, "Executed %s\n", *path);
    }
    return ok;
}

static bool fuzz(struct play *play, struct board *board) {
    play->session->script->running = &board->in_model;
    play->session->waiting_since = &board->waiting_since;
    play->session->limits.memory_bytes = board->memory_limit;
    if (play->session->service)
        play->session->service->awaited = board->awaited;
    return play_episodes(play, board);
}

static const char *printable(struct arena *arena, struct bytes text, bool lines) {
    struct buffer escaped = {0};
    escape_terminal(&escaped, text, lines);
    return text.size ? arena_keep(arena, &escaped).data : NULL;
}

static const struct value *blocker_of(struct arena *arena, const struct session *session) {
    return OBJECT(
        arena, {"reason", .text = printable(arena, bytes_of(session->error.message), false)},
        {"fix", .text = printable(arena, bytes_of(session->error.hint), false)},
        {"output", .text = printable(arena, bytes_trim(buffer_view(&session->output)), true)});
}

static int draft(const char *path) {
    static struct openapi api;
    static struct session failed;
    struct value *warnings = value_new(&api.arena, VALUE_LIST);
    SCOPED(buffer) report = {0};
    bool ok = openapi_read(&api, path, &failed.error);
    struct draft made = ok ? draft_model(&api.arena, &api, path) : (struct draft){0};
    FOR_EACH(warning, made.warnings)
        value_put(&api.arena, warnings, "", value_string(&api.arena, *warning));
    play_report(&report, bytes_of(""),
                ok ? OBJECT(&api.arena, {"draft", .text = made.text}, {"warnings", warnings},
                            {"reset", made.has_reset ? &value_true : NULL})
                   : blocker_of(&api.arena, &failed));
    return write_all(STDOUT_FILENO, buffer_view(&report)) && ok ? MODEL_CLEAN : MODEL_BLOCKER;
}

int main(int argc, char **argv) {
    static struct script script;
    static struct session session = {&script};
    static struct play play = {&session};
    static struct service service;
    static struct buffer report;
    struct board *board = NULL;
    if (argc > 1 && strcmp(argv[argc - 1], "fuzz") == 0) {
        board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, BOARD_FD, 0);
        close(BOARD_FD);
        fcntl(BOARD_NOTIFY_FD, F_SETFD, FD_CLOEXEC);
    }
    if (argc < 4 || board == MAP_FAILED) {
        fputs("this program is for fuzzgate to start\n", stderr);
        return MODEL_BLOCKER;
    }
    if (strcmp(argv[3], "draft") == 0 && argc == 4)
        return draft(argv[1]);
    environment_mask_passed(
        bytes_split(&script.lasting, bytes_of(or_empty(getenv(MODEL_PASS_ENV_VARIABLE))), " "));
    bool ok = events_start(&session.error) &&
              script_open(&script, argv[1], board ? board->seed : 0, &session.error);
    /* A signal to the whole job ends the implementations too, which is no crash of theirs. */
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    char **mode = read_sides(&session, &service.writable, argv + 2, argv + argc);
    if (ok && model_speaks_http(&script.model))
        ok = service_open(session.service = &service, &script.model, session.sides, session.count,
                          &session.error);
    if (ok && board)
        ok = fuzz(&play, board);
    else if (ok && argv + argc - mode > 3)
        ok = replay(&play, mode + 1);
    else if (ok)
        play_report(&report, bytes_of(""), play_describe(&play.arena, &session));
    /* A fault that was seen counts, even if the model then fails. */
    if (play.faults && play.faults->count)
        play_report_faults(&play, &report);
    else if (!ok)
        play_report(&report, bytes_of(""), blocker_of(&play.arena, &session));
    session_close(&session);
    fflush(stdout);
    if (!write_all(STDOUT_FILENO, buffer_view(&report)))
        return MODEL_BLOCKER;
    return play.faults && play.faults->count ? (play.stalled ? MODEL_STALL : MODEL_FAULT)
           : ok                              ? MODEL_CLEAN
                                             : MODEL_BLOCKER;
}
