/* Preloaded into Slurm, which listens on the address of the machine's name. */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t size) {
    snprintf(name, size, "localhost");
    return 0;
}
