/* Each worker is a task of one job array. Jobs are known by their name, since ids are used again.
 */
#include "campaign/campaign.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

enum { COMMAND_SECONDS = 30, SPARE_MINUTES = 5, SHOWN_BYTES = 400 };

static const char *job_name(const struct campaign *campaign) {
    return arena_printf(campaign->arena, "fuzzgate-%s", campaign->id);
}

static bool ask(const struct campaign *campaign, const char *const *words, struct bytes *output,
                struct error *error) {
    struct launch launch = {0};
    struct task task = {0};
    strings_add_array(campaign->arena, &launch.argv, words);
    if (!program_find(campaign->arena, words[0])) {
        error_usage(error, "Slurm's %s is not on PATH", words[0]);
        return error_hint(error, "use a machine from which jobs can be submitted");
    }
    bool ok = task_run(&task, launch, now() + COMMAND_SECONDS, error);
    *output = bytes_of(arena_copy(campaign->arena, bytes_trim(buffer_view(&task.output))));
    buffer_release(&task.output);
    if (!ok || task_succeeded(&task))
        return ok;
    error_set(error, "%s failed: %s", words[0],
              task.timed_out ? "it did not answer in time" : bytes_tail(*output, SHOWN_BYTES).data);
    return error_hint(
        error, "variables such as SBATCH_PARTITION and SBATCH_ACCOUNT choose where the jobs go");
}

bool slurm_submit(const struct campaign *campaign, struct strings workers, struct error *error) {
    struct arena *arena = campaign->arena;
    const json_t *plan = campaign->plan;
    const char *path = campaign_path(campaign, "job.sh");
    struct bytes output = {"", 0};
    /* The caller's own SBATCH_ variables override these lines. */
    const char *script = arena_printf(
        arena,
        "#!/bin/sh\n#SBATCH --time=%.0f\n#SBATCH --cpus-per-task=%llu\n#SBATCH --requeue\nexport "
        "%s\n"
        "exec %s \"$SLURM_ARRAY_TASK_ID\" >>%s/\"$SLURM_ARRAY_TASK_ID\"/log 2>&1\n",
        (1.25 * json_seconds(plan, "time") + json_seconds(plan, "build_time")) / 60 + SPARE_MINUTES,
        (unsigned long long)json_count(plan, "jobs"), shell_quote(arena, campaign_mark(campaign)),
        shell_join(arena, campaign_command(campaign, "work", json_text(plan, "state"),
                                           campaign_path(campaign, "build"))),
        shell_quote(arena, campaign_path(campaign, "workers")));
    return file_replace(path, bytes_of(script), error) &&
           ask(campaign,
               (const char *[]){
                   "sbatch", "--parsable", "--output=/dev/null", "--chdir=/",
                   arena_printf(arena, "--job-name=%s", job_name(campaign)),
                   arena_printf(arena, "--array=%s", strings_join(arena, workers, ",")), path,
                   NULL},
               &output, error) &&
           file_replace_lazily(
               campaign_path(campaign, "job"),
               bytes_until(bytes_contain(output, "\n") ? bytes_after_last(output, "\n") : output,
                           ";"),
               error);
}

bool slurm_count(const struct campaign *campaign, size_t *jobs, struct error *error) {
    struct bytes rest = {0};
    bool ok =
        ask(campaign,
            (const char *[]){"squeue", "--noheader", "--array", "--format=job %i",
                             arena_printf(campaign->arena, "--name=%s", job_name(campaign)), NULL},
            &rest, error);
    *jobs = 0;
    for (struct bytes line; ok && bytes_next_line(&rest, &line);)
        *jobs += bytes_start(line, "job ");
    return ok;
}

bool slurm_cancel(const struct campaign *campaign, struct error *error) {
    return ask(campaign,
               (const char *[]){
                   "scancel", arena_printf(campaign->arena, "--name=%s", job_name(campaign)), NULL},
               &(struct bytes){0}, error);
}
