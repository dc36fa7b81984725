/* Preloaded into fuzzgate: half a second after the start, a clock jumps by JUMP seconds. CLOCK is
 * `wall`, or `steady`, as when a virtual machine is paused. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static long jump;
static bool steady;
static double due;

static double seconds(void) {
    struct timespec real;
    ((__typeof__(&clock_gettime))dlsym(RTLD_NEXT, "clock_gettime"))(CLOCK_MONOTONIC, &real);
    return (double)real.tv_sec + (double)real.tv_nsec / 1e9;
}

__attribute__((constructor)) static void start(void) {
    const char *by = getenv("JUMP"), *clock = getenv("CLOCK");
    jump = by ? strtol(by, NULL, 10) : 0;
    steady = clock && strcmp(clock, "steady") == 0;
    due = seconds() + 0.5;
    unsetenv("LD_PRELOAD");
}

int clock_gettime(clockid_t clock, struct timespec *result) {
    int status = ((__typeof__(&clock_gettime))dlsym(RTLD_NEXT, "clock_gettime"))(clock, result);
    if (clock == (steady ? CLOCK_MONOTONIC : CLOCK_REALTIME) && seconds() > due)
        result->tv_sec += jump;
    return status;
}

time_t time(time_t *out) {
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    return out ? *out = wall.tv_sec : wall.tv_sec;
}
