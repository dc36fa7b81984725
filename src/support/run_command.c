/* A harness that starts commands for each input: run-command NAME COUNT WORD... It ends as a
 * command did if that crashed, rejects an input that none of them read, and compares the answers of
 * several. */
#include "engine/faults.h"
#include "engine/hooks.h"
#include "model/board.h"
#include "support/compare_commands.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { LOOK_MS = 25, STACK_MS = 100, PRINTED_BYTES = 1 << 16, SHELL_SIGNALS = 128 };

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
    char preload[PATH_MAX + 32];
    int printed, watch;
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
        command.answers[i].output = memfd_create("fuzzgate-output", MFD_CLOEXEC);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    const char *limit = getenv(RUNNER_LIMIT_VARIABLE), *outer = getenv("LD_PRELOAD");
    char home[PATH_MAX] = {0};
    command.input = getenv(RUNNER_INPUT_VARIABLE);
    if (*argc < 2 || !command.input || !limit || strstr(command.input, "@@") ||
        readlink("/proc/self/exe", home, sizeof home - 1) < 0)
        engine_fail("this program is for fuzzgate to start");
    command.memory_limit = strtoull(limit, NULL, 10);
    char **words = command.words = (char **)calloc((size_t)*argc, sizeof *words);
    memcpy((void *)words, (const void *)*argv, (size_t)*argc * sizeof *words);
    read_programs(words + 1, words + *argc);
    /* The loader splits that variable at these characters. */
    if (!outer && !strpbrk(home, " :"))
        snprintf(command.preload, sizeof command.preload, "%.*s/trace-faults.so",
                 (int)(strrchr(home, '/') - home), home);
    command.printed = memfd_create("fuzzgate-printed", MFD_CLOEXEC);
    fcntl(command.printed, F_SETFL, O_APPEND);
    close(open(command.input, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    command.watch = -1;
    for (size_t i = 0; i < command.count && command.watch < 0; i++)
        command.watch = command.programs[i].named ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    return 0;
}

_Noreturn static void become_command(const struct program *program, int input, int output,
                                     const sigset_t *mask) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (!program->named)
        dup2(input, STDIN_FILENO);
    if (output >= 0)
        dup2(output, STDOUT_FILENO);
    dup2(command.printed, STDERR_FILENO);
    for (int fd = CREW_FD; fd <= NOTIFY_FD; fd++)
        close(fd);
    unsetenv(WORKER_VARIABLE);
    if (*command.preload)
        setenv("LD_PRELOAD", command.preload, 1);
    execvp(program->words[0], program->words);
    _exit(127);
}

/* The end of what it has printed, which is all that is kept. */
static struct span last_words(void) {
    static uint8_t text[PRINTED_BYTES];
    off_t end = lseek(command.printed, 0, SEEK_END),
          start = end > PRINTED_BYTES ? end - PRINTED_BYTES : 0;
    if (start)
        fallocate(command.printed, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, start);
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

/* The keeper asks for a sample just before it ends a hang. The stack that it wants is the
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

/* A status other than 0 is how a program refuses its input, unless it comes with a report. */
static bool has_report(void) {
    static const char *const marks[] = {
        "Sanitizer: ",        ": runtime error: ", ENGINE_TAG,
        "ERROR: libFuzzer: ", " panicked at ",     "Traceback (most recent call last)",
        "\ngoroutine "};
    struct span text = last_words();
    for (size_t i = 0; i < LENGTH(marks); i++)
        if (memmem(text.data, text.size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

static void end_if_crashed(int status) {
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
        number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    int relayed = code - SHELL_SIGNALS;
    if (relayed == SIGSEGV || relayed == SIGABRT || relayed == SIGBUS || relayed == SIGFPE ||
        relayed == SIGILL)
        number = relayed;
    if (!number && (!code || !has_report()))
        return;
    pass_on_words("");
    if (number) {
        signal(number, SIG_DFL);
        raise(number);
    }
    _exit(code ? code : 1);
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
static bool run_program(const struct program *program, struct answer *answer, const uint8_t *data,
                        size_t size) {
    sigset_t awaited, before;
    answer->status = -1;
    int input = open(command.input, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (input < 0 || pwrite(input, data, size, 0) != (ssize_t)size ||
        ftruncate(input, (off_t)size) != 0 || ftruncate(command.printed, 0) != 0 ||
        (answer->output >= 0 &&
         ftruncate(answer->output, lseek(answer->output, 0, SEEK_SET)) != 0)) {
        close(input);
        return false;
    }
    int watching = inotify_add_watch(command.watch, command.input, IN_OPEN);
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
    end_if_crashed(status);
    if (pid > 0)
        statuses[answer->status = WEXITSTATUS(status)] = 1;
    return was_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bool was_read = false;
    for (size_t i = 0; i < command.count; i++) {
        was_read |= run_program(&command.programs[i], &command.answers[i], data, size);
        if (command.answers[i].status < 0)
            return -1;
    }
    answers_compare(command.answers, command.count);
    return was_read ? 0 : -1;
}
