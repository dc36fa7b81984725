#include "campaign/slurm.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "os/process.h"

#include <unistd.h>

enum { COMMAND_SECONDS = 30, SPARE_MINUTES = 5, SHOWN_BYTES = 400 };

static const char *name_option(const struct campaign *campaign, const char *option) {
    return arena_printf(campaign->arena, "%s=fuzzgate-%s", option, campaign->id);
}

/* Variables that would hide our jobs, as filters do, or make a command wait. The variables that
 * choose a cluster apply only to submitting; later commands use the stored name. */
static bool would_mislead(const char *variable, const char *program) {
    return text_starts(variable, "SQUEUE_") || text_starts(variable, "SCANCEL_") ||
           text_starts(variable, "SBATCH_WAIT=") ||
           (text_starts(variable, "SLURM_CLUSTERS=") && strcmp(program, "sbatch") != 0);
}

/* NULL if sbatch named no cluster: the jobs are then on this one. */
static const char *cluster_option(const struct campaign *campaign) {
    const char *cluster = campaign_note(campaign, "cluster");
    return cluster && *cluster ? arena_printf(campaign->arena, "--clusters=%s", cluster) : NULL;
}

static bool ask(const struct campaign *campaign, const char *const *words, struct bytes *output,
                struct error *error) {
    struct launch launch = {0};
    SCOPED(task) task = {0};
    strings_add_array(campaign->arena, &launch.argv, words);
    for (char **variable = environ; *variable; variable++)
        if (!would_mislead(*variable, words[0]))
            strings_add(campaign->arena, &launch.environment, *variable);
    if (!program_find(campaign->arena, words[0]))
        return error_refuse(error, "use a machine from which jobs can be submitted",
                            "Slurm's %s is not on PATH", words[0]);
    bool ok = task_run(&task, launch, now() + COMMAND_SECONDS, error);
    *output = bytes_of(arena_copy(campaign->arena, bytes_trim(buffer_view(&task.output))));
    if (!ok || task_succeeded(&task))
        return ok;
    error_set(error, "%s failed: %s", words[0],
              task.timed_out ? "it did not answer in time" : bytes_tail(*output, SHOWN_BYTES).data);
    return error_hint(
        error, "variables such as SBATCH_PARTITION and SBATCH_ACCOUNT choose where the jobs go");
}

bool slurm_submit(const struct campaign *campaign, struct strings workers, struct error *error) {
    struct arena *arena = campaign->arena;
    const struct campaign_plan *plan = &campaign->plan;
    const char *path = campaign_path(campaign, "job.sh");
    struct bytes output = {"", 0};
    /* The caller's own SBATCH_ variables override these lines. */
    const char *script = arena_printf(
        arena,
        "#!/bin/sh\n#SBATCH --time=%.0f\n#SBATCH --cpus-per-task=%llu\n#SBATCH --requeue\n"
        "export %s\n"
        "exec %s \"$SLURM_ARRAY_TASK_ID\" >>%s/\"$SLURM_ARRAY_TASK_ID\"/log 2>&1\n",
        (1.25 * plan->time + plan->build_time) / 60 + SPARE_MINUTES, (unsigned long long)plan->jobs,
        shell_quote(arena, campaign_mark(campaign)),
        shell_join(arena, campaign_command(campaign, "work", plan->state,
                                           campaign_path(campaign, "build"))),
        shell_quote(arena, campaign_path(campaign, "workers")));
    if (!file_replace(path, bytes_of(script), error) ||
        !ask(campaign,
             (const char *[]){"sbatch", "--parsable", "--output=/dev/null", "--chdir=/",
                              name_option(campaign, "--job-name"),
                              arena_printf(arena, "--array=%s", strings_join(arena, workers, ",")),
                              path, NULL},
             &output, error))
        return false;
    /* After any warnings comes JOB or JOB;CLUSTER. */
    struct bytes answer = bytes_contain(output, "\n") ? bytes_after_last(output, "\n") : output;
    return file_replace_lazily(campaign_path(campaign, "cluster"),
                               bytes_contain(answer, ";") ? bytes_after(answer, ";") : bytes_of(""),
                               error) &&
           file_replace_lazily(campaign_path(campaign, "job"), bytes_until(answer, ";"), error);
}

/* Without --all it leaves out hidden partitions, and a federation may move a job to a sibling. */
bool slurm_count(const struct campaign *campaign, size_t *jobs, struct error *error) {
    struct bytes rest = {0};
    const char *cluster = cluster_option(campaign);
    bool ok =
        ask(campaign,
            (const char *[]){"squeue", "--all", cluster ? cluster : "--federation", "--noheader",
                             "--array", "--format=job %i", name_option(campaign, "--name"), NULL},
            &rest, error);
    *jobs = 0;
    for (struct bytes line; ok && bytes_next_line(&rest, &line);)
        *jobs += bytes_start(line, "job ");
    return ok;
}

bool slurm_cancel(const struct campaign *campaign, struct error *error) {
    return ask(campaign,
               (const char *[]){"scancel", name_option(campaign, "--name"),
                                cluster_option(campaign), NULL},
               &(struct bytes){0}, error);
}
