/* Plays a model, apart from fuzzgate, which can then end it whatever it does: see model/board.h. */
#include "base/events.h"
#include "base/files.h"
#include "base/text.h"
#include "model/play.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the words behind "--". */
static char **read_sides(struct session *session, char **word, char **end) {
    while (end - word > 2 && strcmp(*word, "--") != 0 && session->count < MAX_SIDES) {
        size_t count = smaller(strtoul(word[1], NULL, 10), (size_t)(end - word - 2));
        struct side *side = &session->sides[session->count++];
        side->name = word[0];
        strings_extend(&session->script->lasting, &side->command,
                       (struct strings){(const char **)word + 2, count, 0});
        word += 2 + count;
    }
    return word + (word < end);
}

/* It says which trace it is at in the words of libFuzzer, which the probe knows. */
static bool replay(struct play *play, char **words) {
    struct buffer trace = {0};
    bool ok = true;
    play->session->limits =
        (struct side_limits){strtod(words[0], NULL), strtoull(words[1], NULL, 10)};
    for (char **path = words + 2; ok && *path && !play->faults; path++) {
        dprintf(STDERR_FILENO, "Running: %s\n", *path);
        ok = file_read(*path, TRACE_MAX_BYTES, &trace, &play->session->error) &&
             play_trace(play,
                        (struct bytes){arena_copy(&play->arena, buffer_view(&trace)), trace.size});
        if (ok && !play->faults)
            dprintf(STDERR_FILENO, "Executed %s\n", *path);
    }
    buffer_release(&trace);
    return ok;
}

static bool fuzz(struct play *play, struct board *board) {
    play->session->script->running = &board->in_model;
    play->session->waiting_since = &board->waiting_since;
    play->session->limits.memory_bytes = board->memory_limit;
    return play_episodes(play, board);
}

static const struct value *obstacle_of(struct arena *arena, const struct session *session) {
    const char *keys[] = {"reason", "fix", "output"};
    struct bytes texts[] = {bytes_of(session->error.message), bytes_of(session->error.hint),
                            bytes_trim(buffer_view(&session->output))};
    struct value *report = value_new(arena, VALUE_OBJECT);
    for (size_t i = 0; i < LENGTH(keys); i++) {
        struct buffer text = {0};
        escape_terminal(&text, texts[i], i == 2);
        value_put(arena, report, keys[i],
                  text.size ? value_string(arena, arena_copy(arena, buffer_view(&text))) : NULL);
        buffer_release(&text);
    }
    return report;
}

int main(int argc, char **argv) {
    static struct script script;
    static struct session session = {&script};
    static struct play play = {&session};
    static struct buffer report;
    struct board *board = NULL;
    if (argc > 1 && strcmp(argv[argc - 1], "fuzz") == 0) {
        board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, BOARD_FD, 0);
        close(BOARD_FD);
        fcntl(BOARD_NOTIFY_FD, F_SETFD, FD_CLOEXEC);
    }
    if (argc < 4 || board == MAP_FAILED) {
        fputs("this program is for fuzzgate to start\n", stderr);
        return MODEL_OBSTACLE;
    }
    bool ok = events_start(&session.error) &&
              script_open(&script, argv[1], board ? board->seed : 0, &session.error);
    /* A signal to the whole job ends the implementations too, which is no crash of theirs. */
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    char **mode = read_sides(&session, argv + 2, argv + argc);
    if (ok && board)
        ok = fuzz(&play, board);
    else if (ok && argv + argc - mode > 3)
        ok = replay(&play, mode + 1);
    else if (ok)
        play_report(&report, bytes_of(""), play_describe(&play.arena, &script.model));
    /* A fault that was seen counts, even if the model then fails. */
    if (play.faults && play.faults->count)
        play_report_faults(&play, &report);
    else if (!ok)
        play_report(&report, bytes_of(""), obstacle_of(&play.arena, &session));
    session_close(&session);
    fflush(stdout);
    if (!write_all(STDOUT_FILENO, buffer_view(&report)))
        return MODEL_OBSTACLE;
    return play.faults && play.faults->count ? (play.stalled ? MODEL_STALL : MODEL_FAULT)
           : ok                              ? MODEL_CLEAN
                                             : MODEL_OBSTACLE;
}
