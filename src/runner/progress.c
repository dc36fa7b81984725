#include "runner/progress.h"

#include "base/text.h"

#include <ctype.h>

/* "#4096 pulse cov: 12 ft: 14 corp: 3/9b lim: 43 exec/s: 0 rss: 31Mb" */
void progress_of_libfuzzer(struct progress *progress, struct bytes line) {
    if (bytes_start(line, "stat::number_of_executed_units:"))
        progress->executions = bytes_number(bytes_after(line, "units:"), 10);
    if (!bytes_start(line, "#") || !bytes_contain(line, " exec/s: "))
        return;
    progress->executions = bytes_number(bytes_after(line, "#"), 10);
    progress->edges = bytes_number(bytes_after(line, " cov: "), 10);
    progress->behaviours = bytes_number(bytes_after(line, " corp: "), 10);
    progress->peak_rss_bytes = bytes_number(bytes_after(line, " rss: "), 10) << 20;
    if (bytes_contain(line, "INITED")) {
        progress->fuzzing = true;
        progress->replayed = progress->executions;
    }
}

/* It says how many inputs it ran only at its end: "Summary iterations:5120 time:2 ..." */
void progress_of_honggfuzz(struct progress *progress, struct bytes line) {
    progress->fuzzing |=
        bytes_contain(line, "Entering phase 3/3") || bytes_contain(line, "Entering phase 2/2");
    progress->behaviours += bytes_start(line, "Sz:");
    if (bytes_contain(line, "Summary iterations:"))
        progress->executions = bytes_number(bytes_after(line, "Summary iterations:"), 10);
}

static uint64_t statistic(struct bytes statistics, const char *name) {
    return bytes_number(bytes_after(bytes_after(statistics, name), ":"), 10);
}

void progress_of_afl(struct progress *progress, struct bytes statistics, uint64_t inherited) {
    if (statistic(statistics, "execs_done")) {
        progress->executions = statistic(statistics, "execs_done");
        progress->edges = statistic(statistics, "edges_found");
        progress->behaviours = 1 + inherited + statistic(statistics, "corpus_found");
        progress->replayed =
            statistic(statistics, "corpus_count") - statistic(statistics, "corpus_found");
        progress->fuzzing = true;
    }
}

/* The sum of the numbers that stand just before `marker`. */
static uint64_t sum_before(struct bytes text, const char *marker) {
    uint64_t sum = 0;
    for (struct bytes rest = text; (rest = bytes_after(rest, marker)).data;) {
        const char *end = rest.data - strlen(marker), *start = end;
        while (start > text.data && isdigit((unsigned char)start[-1]))
            start--;
        sum += bytes_number((struct bytes){start, (size_t)(end - start)}, 10) % UINT32_MAX;
    }
    return sum;
}

static uint64_t sum_after(struct bytes text, const char *marker) {
    uint64_t sum = 0;
    while ((text = bytes_after(text, marker)).data)
        sum += bytes_number(bytes_until(text, "\n"), 10) % UINT32_MAX;
    return sum;
}

/* The first of these forms that is there counts: the later ones are tests, and not their cases. */
uint64_t property_cases(struct bytes output) {
    static const struct {
        const char *marker;
        bool number_first;
    } forms[] = {{"cases:", false},     {"cases=", false},      {" passing examples", true},
                 {"successes:", false}, {"OK, passed ", false}, {" cases", true},
                 {" passed", true}};
    for (size_t i = 0; i < LENGTH(forms); i++)
        if (bytes_contain(output, forms[i].marker))
            return (forms[i].number_first ? sum_before : sum_after)(output, forms[i].marker);
    return 0;
}

uint64_t property_failures(struct bytes output) {
    return sum_before(output, " failed") + sum_before(output, " failing examples") +
           bytes_contain(output, "Falsifying example");
}
