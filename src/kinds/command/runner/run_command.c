/* A harness that starts commands for each input: run-command NAME COUNT WORD... It ends as a
 * command did if any process of that crashed, rejects an input that none of them read, compares the
 * answers of several, and records which inputs were taken. */
#include "core/comparison.h"
#include "engine/hooks.h"
#include "engine/input_record.h"
#include "engine/runtime/faults.h"
#include "kinds/command/runner/compare_commands.h"
#include "kinds/command/runner/judge_command.h"
#include "os/kernel.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LOOK_MS = 25, STACK_MS = 100, PRINTED_BYTES = 1 << 16, MAX_ENDINGS = 1 << 12 };

/* The exit status is all the feedback there is. */
__attribute__((section("__sancov_cntrs"), used)) static volatile uint8_t statuses[256];

struct program {
    char **words;
    bool named; /* it takes the input by name */
};

static struct {
    struct program programs[MAX_SIDES];
    struct answer answers[MAX_SIDES];
    size_t count;
    char **words; /* our arguments, which the programs point into */
    const char *input;
    char *preload, *printed_path, *endings_path;
    int printed, endings, watch;
    struct input_record *record; /* NULL if no gate asks for one */
    uint64_t memory_limit;
} command;

static char *with_input(struct program *program, char *word) {
    char *at = strstr(word, "@@"), *replaced;
    if (!at || asprintf(&replaced, "%.*s%s%s", (int)(at - word), word, command.input, at + 2) < 0)
        return word;
    program->named = true;
    return with_input(program, replaced);
}

static void read_programs(char **word, char **end) {
    while (end - word > 2 && command.count < MAX_SIDES) {
        size_t count = smaller(strtoul(word[1], NULL, 10), (size_t)(end - word - 2));
        struct program *program = &command.programs[command.count];
        command.answers[command.count++] = (struct answer){word[0], .output = -1};
        /* The words move down over the count, which leaves room for their end. */
        program->words = word + 1;
        for (size_t i = 0; i < count; i++)
            program->words[i] = with_input(program, word[2 + i]);
        program->words[count] = NULL;
        word += 2 + count;
    }
    for (size_t i = 0; command.count > 1 && i < command.count; i++)
        command.answers[i].output = memory_file_open("fuzzgate-output");
}

/* By which another process can open what we have open. */
static char *path_of(int fd) {
    char *path = descriptor_path(fd);
    if (!path)
        engine_fail("cannot open the files that a command is watched with");
    return path;
}

static void find_preload(void) {
    const char *outer = getenv("LD_PRELOAD");
    char home[PATH_MAX] = {0}, *library;
    if (!executable_path(home) ||
        asprintf(&library, "%.*s/trace-faults.so", (int)(strrchr(home, '/') - home), home) < 0)
        engine_fail("cannot find trace-faults.so");
    /* The loader splits the variable at these characters. */
    char *alias = strpbrk(library, " :") ? path_of(open(library, O_RDONLY | O_CLOEXEC)) : NULL;
    if (asprintf(&command.preload, "%s %s", outer ? outer : "", alias ? alias : library) < 0)
        engine_fail("out of memory");
    free(alias);
    free(library);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    const char *limit = getenv(RUNNER_LIMIT_VARIABLE);
    command.input = getenv(RUNNER_INPUT_VARIABLE);
    if (*argc < 2 || !command.input || !limit || strstr(command.input, "@@"))
        engine_fail("this program is for fuzzgate to start");
    command.memory_limit = strtoull(limit, NULL, 10);
    char **words = command.words = (char **)calloc((size_t)*argc, sizeof *words);
    memcpy((void *)words, (const void *)*argv, (size_t)*argc * sizeof *words);
    read_programs(words + 1, words + *argc);
    find_preload();
    command.record = input_record_map();
    command.printed = memory_file_open("fuzzgate-printed");
    fcntl(command.printed, F_SETFL, O_APPEND);
    command.printed_path = path_of(command.printed);
    command.endings = memory_file_open("fuzzgate-endings");
    command.endings_path = path_of(command.endings);
    close(open(command.input, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    command.watch = -1;
    for (size_t i = 0; i < command.count && command.watch < 0; i++)
        command.watch = command.programs[i].named ? open_watch_create() : -1;
    return 0;
}

_Noreturn static void become_command(const struct program *program, int input, int output,
                                     const sigset_t *mask) {
    setpgid(0, 0);
    signal_on_parent_death(SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (!program->named)
        dup2(input, STDIN_FILENO);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    dup2(command.printed, STDERR_FILENO);
    for (int fd = WORKER_FD; fd <= NOTIFY_FD; fd++)
        close(fd);
    unsetenv(WORKER_VARIABLE);
    unsetenv(INPUT_RECORD_VARIABLE);
    setenv("LD_PRELOAD", command.preload, 1);
    setenv(WATCH_STDERR_VARIABLE, command.printed_path, 1);
    setenv(WATCH_ENDINGS_VARIABLE, command.endings_path, 1);
    execvp(program->words[0], program->words);
    perror(program->words[0]);
    _exit(127);
}

/* The end of what it has printed, which is all that is kept. */
static struct span last_words(void) {
    static uint8_t text[PRINTED_BYTES];
    off_t end = lseek(command.printed, 0, SEEK_END),
          start = end > PRINTED_BYTES ? end - PRINTED_BYTES : 0;
    if (start)
        memory_file_drop_start(command.printed, start);
    ssize_t size = pread(command.printed, text, sizeof text, start);
    return (struct span){text, size > 0 ? (size_t)size : 0};
}

static void pass_on_words(const char *more) {
    struct span text = last_words();
    fwrite(text.data, 1, text.size, stderr);
    fputs(more, stderr);
}

_Noreturn static void end_for_memory(pid_t pid) {
    kill(-pid, SIGKILL);
    pass_on_words("\n" ENGINE_TAG "out-of-memory\n");
    _exit(1);
}

/* The fork server asks for a sample just before it ends a hang. The stack that it wants is the
 * command's. */
static int await_command(pid_t pid, int output, const sigset_t *awaited) {
    struct rusage usage;
    siginfo_t info = {0};
    uint64_t shared;
    int status = 0;
    while (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid) {
        int number = sigtimedwait(awaited, NULL, &(struct timespec){0, LOOK_MS * 1000000L});
        if (number == SAMPLE_SIGNAL) {
            kill(-pid, SIGABRT);
            usleep(STACK_MS * 1000);
            kill(-pid, SIGKILL);
            pass_on_words("");
            for (;;)
                pause();
        }
        if (number < 0 && (last_words(), private_rss_bytes(pid, &shared)) +
                                  (output >= 0 ? (uint64_t)lseek(output, 0, SEEK_CUR) : 0) >
                              command.memory_limit)
            end_for_memory(pid);
    }
    kill(-pid, SIGKILL);
    if (wait4(pid, &status, 0, &usage) == pid &&
        (uint64_t)usage.ru_maxrss * 1024 > command.memory_limit)
        end_for_memory(pid);
    return status;
}

/* Ends this process too, if the command crashed. */
static struct command_result judge(struct span input, int wait_status) {
    static struct ending endings[MAX_ENDINGS];
    ssize_t size = pread(command.endings, endings, sizeof endings, 0);
    struct command_result result = command_judge(&(struct command_traces){
        input, last_words(), wait_status, endings, size > 0 ? (size_t)size / sizeof *endings : 0});
    if (result.outcome != COMMAND_CRASHED)
        return result;
    pass_on_words("");
    if (result.signal) {
        signal(result.signal, SIG_DFL);
        raise(result.signal);
    }
    _exit(result.code);
}

static void record_result(struct span input, struct command_result result, bool was_read) {
    struct input_record *record = command.record;
    *(result.outcome == COMMAND_NOT_STARTED ? &record->failed_start : &record->started_all) = 1;
    if (result.not_found.size && !*record->not_found)
        input_record_set_text(record->not_found, result.not_found);
    input_record_note(record, input, was_read, result.code, last_words());
}

/* Where the system has no watch to spare, it is taken on trust. */
static bool was_opened(int watching) {
    char events[4096];
    bool opened = watching < 0;
    while (read(command.watch, events, sizeof events) > 0)
        opened = true;
    return opened;
}

/* Returns whether it read the input. The status is -1 if it could not be started. */
static bool run_program(const struct program *program, struct answer *answer, struct span bytes,
                        struct command_result *result) {
    sigset_t awaited, before;
    answer->status = -1;
    int input = open(command.input, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (input < 0 || pwrite(input, bytes.data, bytes.size, 0) != (ssize_t)bytes.size ||
        ftruncate(input, (off_t)bytes.size) != 0 || ftruncate(command.printed, 0) != 0 ||
        ftruncate(command.endings, 0) != 0 ||
        (answer->output >= 0 &&
         ftruncate(answer->output, lseek(answer->output, 0, SEEK_SET)) != 0)) {
        close(input);
        return false;
    }
    int watching = open_watch_add(command.watch, command.input);
    was_opened(watching);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SAMPLE_SIGNAL);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t pid = fork();
    if (pid == 0)
        become_command(program, input, answer->output, &before);
    int status = pid > 0 ? await_command(pid, answer->output, &awaited) : 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    bool was_read =
        pid > 0 && (program->named ? was_opened(watching) : lseek(input, 0, SEEK_CUR) > 0);
    close(input);
    *result = judge(bytes, status);
    if (pid > 0) {
        answer->status = WEXITSTATUS(status);
        statuses[result->code] = 1;
    }
    return was_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct span input = {data, size};
    struct command_result result = {0};
    bool was_read = false;
    for (size_t i = 0; i < command.count; i++) {
        was_read |= run_program(&command.programs[i], &command.answers[i], input, &result);
        if (command.answers[i].status < 0)
            return -1;
        if (command.record)
            record_result(input, result, was_read);
    }
    answers_compare(command.answers, command.count);
    return was_read ? 0 : -1;
}
