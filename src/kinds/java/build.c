#include "kinds/java/build.h"

#include "base/files.h"
#include "base/text.h"
#include "build/project_copy.h"
#include "build/variables.h"
#include "coverage/code_record.h"
#include "kinds/java/config.h"

#include <inttypes.h>

/* The heap leaves the rest of the memory limit to the JVM, so that Java reports a full heap with a
 * stack before the process is ended. */
enum { JVM_OWN_MIB = 400, JVM_OWN_SHARE = 4, LEAST_HEAP_MIB = 64 };

/* NULL, with a blocker, if there is none. `variables` are those of a build. */
static const struct compiler *jdk_find(struct toolchain *toolchain, struct strings variables,
                                       struct blocker *blocker) {
    struct arena *arena = toolchain->arena;
    const char *home = environment_value(variables, "JAVA_HOME"),
               *name = home && *home ? path_join(arena, home, "bin/javac") : "javac";
    struct compiler *javac = toolchain_program(toolchain, name);
    if (!javac) {
        *blocker = (struct blocker){
            arena_printf(arena, "%s is not installed", name),
            "install a JDK, and put it on PATH or name it in JAVA_HOME (on Debian: default-jdk)",
            NULL, true};
        return NULL;
    }
    const char *release = path_join(arena, path_real(arena, javac->path), "../../release");
    struct bytes version = bytes_after(file_contents(arena, path_absolute(arena, release), 1 << 16),
                                       "JAVA_VERSION=\"");
    javac->version =
        arena_printf(arena, "JDK %s",
                     version.data ? arena_copy(arena, bytes_until(version, "\"")) : javac->path);
    return javac;
}

const struct java_harness *java_built_harness(const struct build *build) {
    return build->own;
}

/* JUnit gives the files of a class's folder to each of its tests, but not those of its subfolders.
 */
static void add_class_inputs(struct arena *arena, struct target *target,
                             const struct java_harness *harness) {
    const char *folder = java_class_inputs(arena, target, harness);
    struct strings names = folder_list(arena, folder);
    FOR_EACH(name, names)
        if (!path_is_folder(path_join(arena, folder, *name)))
            strings_add(arena, &target->seeds, path_join(arena, folder, *name));
}

static void prepare(struct builder *builder, struct build *build) {
    struct arena *arena = &builder->project->arena;
    struct java_harness *harness = arena_take(arena, sizeof *harness);
    struct strings variables = {0};
    struct error error;
    variables_for_build(arena, build->target, &variables);
    const struct compiler *jdk = jdk_find(&builder->toolchain, variables, &build->blocker);
    if (!jdk)
        return;
    if (!java_harness_of(arena, build->target, harness, &error)) {
        build->blocker = blocker_of_error(arena, &error, false);
        return;
    }
    build->compiler = jdk;
    build->own = harness;
    struct target *target = build_amend(builder, build);
    target->sanitizers = 0;
    target->place = path_relative(builder->project->root, path_absolute(arena, target->place));
    if (harness->is_junit)
        add_class_inputs(arena, target, harness);
}

/* Jazzer would run the files of JUnit's folders of inputs at each start. fuzzgate gives it those
 * that do not crash, and promoting a finding then needs no new build. */
static bool leaves_out(struct arena *arena, const struct target *target, const char *path) {
    (void)target;
    const char *resources = strstr(path, "/resources/"),
               *inputs = resources ? strstr(resources, "Inputs/") : NULL;
    if (!inputs)
        return java_is_output(arena, path);
    const char *set = arena_copy(arena, (struct bytes){path, (size_t)(resources - path)});
    resources += strlen("/resources/");
    const char *class = arena_copy(arena, (struct bytes){resources, (size_t)(inputs - resources)});
    return file_mentions(arena_printf(arena, "%s/java/%s.java", set, class), "FuzzTest") ||
           file_mentions(arena_printf(arena, "%s/kotlin/%s.kt", set, class), "FuzzTest") ||
           strstr(path_name(class), "Fuzz") || java_is_output(arena, path);
}

static struct launch command(struct builder *builder, const struct build *build,
                             const char *outputs) {
    struct arena *arena = &builder->project->arena;
    const char *support = builder->toolchain.support_folder, *tool = build->target->toolchain;
    struct launch launch = {0};
    STRINGS_ADD(arena, &launch.argv, "bash", path_join(arena, support, JAZZER_SCRIPT), "build",
                outputs, build->target->place, java_built_harness(build)->class_name,
                path_join(arena, support, "jazzer"));
    STRINGS_PRINTF(arena, &launch.environment, "DOWNLOADS=%s", builder_folder(builder, "jazzer"));
    STRINGS_PRINTF(arena, &launch.environment, "BUILD_TOOL=%s",
                   tool && strchr(tool, '/') ? path_absolute(arena, tool) : or_empty(tool));
    return launch;
}

struct strings java_run_words(struct arena *arena, const struct build *build) {
    const struct java_harness *harness = java_built_harness(build);
    uint64_t limit = build->target->rss_limit >> 20,
             own = max_count(JVM_OWN_MIB, limit / JVM_OWN_SHARE);
    struct strings words = {0};
    STRINGS_ADD(arena, &words, build->target->place, harness->class_name, "--keep_going=1");
    STRINGS_PRINTF(arena, &words, "-J-Xmx%" PRIu64 "m",
                   max_count(limit > own ? limit - own : 0, LEAST_HEAP_MIB));
    if (harness->is_junit)
        STRINGS_PRINTF(arena, &words, "--target_method=%s", harness->method);
    return words;
}

static bool make_one(struct builder *builder, struct build *build, struct variant *variant,
                     struct error *error) {
    struct arena *arena = &builder->project->arena;
    const struct copy_request request = {
        arena_printf(arena, "java %s %s", build->compiler->version,
                     or_empty(build->target->toolchain)),
        leaves_out, command,
        "fix the project, until `mvn test-compile` or `gradle testClasses` builds a fresh clone of "
        "it; `toolchain` names the program of either"};
    const char *outputs;
    if (!project_copy_build(builder, build, &request, &outputs, error) ||
        !code_record_open(arena, build, error))
        return false;
    variant->binary = program_find(arena, "bash");
    STRINGS_ADD(arena, &variant->arguments,
                path_join(arena, builder->toolchain.support_folder, JAZZER_SCRIPT), "run", outputs);
    strings_extend(arena, &variant->arguments, java_run_words(arena, build));
    STRINGS_ADD(
        arena, &variant->arguments,
        arena_printf(arena, "-J-javaagent:%s/%s.agent.jar", outputs,
                     java_built_harness(build)->class_name),
        arena_printf(arena, "-J-Dfuzzgate.harness=%s", java_built_harness(build)->class_name),
        arena_printf(arena, "-J-Dfuzzgate.record=%s", build->record),
        variant->for_coverage ? "-J-Dfuzzgate.lines=true" : NULL);
    return true;
}

static void report_program(struct toolchain *toolchain, const char *name, const char *fix,
                           struct tool_reports *reports) {
    const char *path = program_find(toolchain->arena, name);
    *LIST_PUSH(toolchain->arena, reports) = (struct tool_report){
        name, path, path ? (struct blocker){0} : (struct blocker){"it is not on PATH", fix}};
}

static void report_tools(struct toolchain *toolchain, struct tool_reports *reports) {
    struct blocker absence = {0};
    struct strings variables = {0};
    environment_for_build(toolchain->arena, (struct strings){0}, &variables);
    const struct compiler *jdk = jdk_find(toolchain, variables, &absence);
    *LIST_PUSH(toolchain->arena, reports) = (struct tool_report){
        "java", jdk ? jdk->version : NULL, absence, ENGINE_JAZZER, "it needs a JDK"};
    report_program(toolchain, "mvn", "install Maven, for a project with a pom.xml and no mvnw",
                   reports);
    report_program(toolchain, "gradle",
                   "install Gradle, for a project with a build.gradle and no gradlew", reports);
}

const struct kind_building java_building = {
    ENGINE_BIT(ENGINE_JAZZER),   "it is a harness for the JVM",
    ENGINE_BIT(ENGINE_JAZZER),   .error_mark = ".kt:",
    .prepare = prepare,          .make_one = make_one,
    .report_tools = report_tools};
