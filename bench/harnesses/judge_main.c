/* Runs the files named on stdin under llvm-cov. An input that crashes or hangs keeps the branches
 * that it took, and the rest of the list still runs. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __llvm_profile_write_file(void);

enum { MAX_FILES = 1 << 20, MAX_INPUT_BYTES = 1 << 20, INPUT_SECONDS = 2 };

static void leave(int signal_number) {
    (void)signal_number;
    __llvm_profile_write_file();
    _exit(0);
}

static void run_file(const char *name) {
    static uint8_t data[MAX_INPUT_BYTES];
    FILE *file = fopen(name, "rb");
    if (!file)
        return;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    alarm(INPUT_SECONDS);
    LLVMFuzzerTestOneInput(data, size);
}

int main(void) {
    static char *names[MAX_FILES];
    size_t count = 0;
    char line[4096];
    while (count < MAX_FILES && fgets(line, sizeof line, stdin))
        names[count++] = strndup(line, strcspn(line, "\n"));
    size_t *next = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (*next < count) {
        if (fork() == 0) {
            const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGALRM};
            for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
                signal(fatal[i], leave);
            while (*next < count)
                run_file(names[(*next)++]);
            leave(0);
        }
        wait(NULL);
    }
    return 0;
}
