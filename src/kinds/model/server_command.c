#include "kinds/model/server_command.h"

#include "base/files.h"
#include "base/text.h"
#include "config/discover.h"

#define GO_PROGRAM ".fuzzgate/bin/server"

struct source {
    struct arena *arena;
    const char *path;
    struct bytes text;
};

static bool mentions(const struct source *source, const char *const *texts) {
    for (; *texts; texts++)
        if (bytes_contain(source->text, *texts))
            return true;
    return false;
}

#define MENTIONS(source, ...) mentions(source, (const char *const[]){__VA_ARGS__, NULL})

static bool reads_port(const struct source *source) {
    return MENTIONS(source, "\"PORT\"", "'PORT'", "env.PORT");
}

static void add_port(const struct source *source, struct server_command *command) {
    if (reads_port(source))
        return;
    if (MENTIONS(source, "--port", "(\"port\","))
        STRINGS_ADD(source->arena, &command->words, "--port", "{port}");
    else if (MENTIONS(source, "sys.argv[1]", "process.argv[2]", "os.Args[1]"))
        strings_add(source->arena, &command->words, "{port}");
}

/* The `app` of a line `app = FastAPI(`; NULL if there is none. */
static const char *variable_of(const struct source *source, const char *class) {
    struct bytes rest = source->text, line;
    while (bytes_next_line(&rest, &line)) {
        struct bytes name = bytes_until(line, " :="), value = bytes_after(line, "=");
        if (name.size && *name.data != '#' && value.data && bytes_contain(value, class))
            return arena_copy(source->arena, name);
    }
    return NULL;
}

static void guess_python(const struct source *source, struct server_command *command) {
    struct arena *arena = source->arena;
    const char *python = path_exists(".venv/bin/python") ? ".venv/bin/python" : "python3",
               *asgi = variable_of(source, "FastAPI("), *flask = variable_of(source, "Flask("),
               *inner =
                   text_starts(source->path, "src/") ? source->path + strlen("src/") : source->path;
    struct strings parts =
        bytes_split(arena, (struct bytes){inner, strlen(inner) - strlen(".py")}, "/");
    asgi = asgi ? asgi : variable_of(source, "Starlette(");
    asgi = asgi ? asgi : variable_of(source, "Litestar(");
    if (asgi) {
        STRINGS_ADD(arena, &command->words, python, "-m", "uvicorn",
                    arena_printf(arena, "%s:%s", strings_join(arena, parts, "."), asgi), "--port",
                    "{port}");
        command->python_path = inner == source->path ? NULL : "src";
    } else if (flask) {
        STRINGS_ADD(arena, &command->words, python, "-m", "flask", "--app",
                    arena_printf(arena, "./%s", source->path), "run", "--port", "{port}");
    } else if (strcmp(path_name(source->path), "manage.py") == 0 && MENTIONS(source, "django")) {
        STRINGS_ADD(arena, &command->words, python, source->path, "runserver", "--noreload",
                    "{host}:{port}");
    } else if (MENTIONS(source, "serve_forever(", "uvicorn.run(", "run_app(", "app.run(")) {
        STRINGS_ADD(arena, &command->words, python, source->path);
        add_port(source, command);
    }
}

static void guess_node(const struct source *source, struct server_command *command) {
    if (!MENTIONS(source, ".listen("))
        return;
    STRINGS_ADD(source->arena, &command->words, "node", source->path);
    add_port(source, command);
}

static void guess_go(const struct source *source, struct server_command *command) {
    if (!path_exists("go.mod") || !MENTIONS(source, "package main") ||
        !(MENTIONS(source, "ListenAndServe", "http.Serve(") || reads_port(source)))
        return;
    const char *folder = path_folder(source->arena, source->path);
    STRINGS_ADD(source->arena, &command->compile, "go", "build", "-o", GO_PROGRAM,
                strchr(source->path, '/') ? arena_printf(source->arena, "./%s", folder) : ".");
    strings_add(source->arena, &command->words, GO_PROGRAM);
    add_port(source, command);
}

static void guess_cargo(const struct source *source, struct server_command *command) {
    struct bytes name = bytes_until(
        bytes_after(bytes_after(bytes_after(source->text, "[package]"), "\nname"), "\""), "\"");
    if (!name.size || !path_exists("src/main.rs") ||
        !MENTIONS(source, "axum", "actix-web", "rocket", "warp", "poem", "tiny_http"))
        return;
    STRINGS_ADD(source->arena, &command->compile, "cargo", "build", "--target-dir", "target");
    STRINGS_PRINTF(source->arena, &command->words, "target/debug/%s",
                   arena_copy(source->arena, name));
}

static void guess_npm(const struct source *source, struct server_command *command) {
    if (MENTIONS(source, "\"start\":") && MENTIONS(source, "\"express\"", "\"fastify\"", "\"koa\"",
                                                   "\"hono\"", "\"@nestjs/", "\"@hapi/"))
        STRINGS_ADD(source->arena, &command->words, "npm", "start");
}

/* A lower one is better. A manifest comes last, since its tool is slow to start. */
static size_t rank_of(const char *path, const char *folder) {
    enum { OF_MANIFEST = 100, OF_OUTSIDER = 1000 };
    size_t rank = text_ends(path, ".json") ? OF_MANIFEST : 0;
    for (const char *letter = path; *letter; letter++)
        rank += *letter == '/';
    return rank + (strcmp(folder, ".") == 0 || path_is_within(folder, path) ? 0 : OF_OUTSIDER);
}

struct server_command server_command_guess(struct arena *arena, struct strings files,
                                           const char *folder) {
    static const struct {
        const char *patterns[4];
        void (*guess)(const struct source *source, struct server_command *command);
    } guessers[] = {{{"*.py"}, guess_python},
                    {{"*.js", "*.mjs", "*.cjs"}, guess_node},
                    {{"*.go"}, guess_go},
                    {{"Cargo.toml"}, guess_cargo},
                    {{"package.json"}, guess_npm}};
    static const char *const tests[] = {"test_*",   "*/test_*", "tests/*",  "*/tests/*", "test/*",
                                        "*/test/*", "*_test.*", "*.test.*", NULL};
    struct server_command best = {0};
    size_t least = SIZE_MAX;
    SCOPED(buffer) text = {0};
    FOR_EACH(path, files)
        for (size_t i = 0; i < LENGTH(guessers); i++) {
            struct server_command command = {0};
            if (rank_of(*path, folder) < least && text_matches(*path, guessers[i].patterns) &&
                !text_matches(*path, tests) &&
                file_read(*path, SEARCHED_MAX_BYTES, &text, &(struct error){0}))
                guessers[i].guess(&(struct source){arena, *path, buffer_view(&text)}, &command);
            if (command.words.count) {
                best = command;
                least = rank_of(*path, folder);
            }
        }
    return best;
}
