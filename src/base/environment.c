#include "base/environment.h"

#include "base/mask.h"
#include "base/text.h"

#include <fnmatch.h>
#include <unistd.h>

/* Patterns, with a space between them. */
static const char target_list[] =
    "PATH HOME USER LOGNAME TZ LANG LANGUAGE LC_* LD_LIBRARY_PATH "
    "ASAN_SYMBOLIZER_PATH QEMU_LD_PREFIX AFL_PATH "
    "PYTHONPATH PYTHONHOME PYTHONUSERBASE VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION "
    "JAVA_HOME NODE_PATH GEM_HOME GEM_PATH PERL5LIB LUA_PATH LUA_CPATH DOTNET_ROOT GOROOT";

static const char build_list[] =
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy "
    "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO "
    "NODE_EXTRA_CA_CERTS TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME SOURCE_DATE_EPOCH "
    "CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH "
    "LIBRARY_PATH PKG_CONFIG* CMAKE_* CCACHE_* SCCACHE_DIR NIX_* "
    "CARGO_* RUSTUP_* RUSTC RUSTC_WRAPPER RUSTC_BOOTSTRAP RUSTFLAGS "
    "GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB "
    "GOINSECURE GOTOOLCHAIN GOWORK GOEXPERIMENT CGO_* "
    "MAVEN_* MVNW_REPOURL M2_HOME GRADLE_* JAVA_OPTS JAVA_TOOL_OPTIONS "
    "PIP_* NPM_CONFIG_* npm_config_* YARN_NPM_REGISTRY_SERVER YARN_REGISTRY COREPACK_NPM_REGISTRY";

/* A pattern of the lists above does not let these through: CARGO_REGISTRY_TOKEN, for one. */
static const char secret_names[] =
    "*TOKEN* *SECRET* *PASS* *KEY* *AUTH* *CREDENTIAL* *USERNAME* *OTP*";

const char *environment_value(struct strings variables, const char *name) {
    size_t size = strcspn(name, "=");
    for (size_t i = 0; i < variables.count; i++)
        if (strncmp(variables.items[i], name, size) == 0 && variables.items[i][size] == '=')
            return variables.items[i] + size + 1;
    return NULL;
}

void environment_set(struct arena *arena, struct strings *variables, const char *variable) {
    if (!environment_value(*variables, variable))
        strings_add(arena, variables, variable);
    FOR_EACH(entry, *variables)
        if (strncmp(*entry, variable, strcspn(variable, "=") + 1) == 0)
            *entry = variable;
}

void environment_inherit(struct arena *arena, struct strings *variables) {
    size_t own = variables->count;
    for (char **variable = environ; *variable; variable++)
        if (!text_starts(*variable, "FUZZGATE_") &&
            !environment_value((struct strings){variables->items, own, 0}, *variable))
            strings_add(arena, variables, *variable);
}

static bool matches(struct strings patterns, const char *name, int flags) {
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i], name, flags) == 0)
            return true;
    return false;
}

/* `more` has patterns beyond those for targets. */
static void add_allowed(struct arena *arena, struct strings pass_env, const char *more,
                        struct strings *variables) {
    SCOPED(arena) scratch = {0};
    struct strings listed = bytes_split(&scratch, bytes_of(target_list), " "),
                   secret = bytes_split(&scratch, bytes_of(secret_names), " "), allowed = {0};
    strings_extend(&scratch, &listed, bytes_split(&scratch, bytes_of(more), " "));
    for (char **variable = environ; *variable; variable++) {
        const char *name = arena_copy(arena, bytes_until(bytes_of(*variable), "="));
        const char *value = strchr(*variable, '=');
        bool passed = matches(pass_env, name, 0);
        if (!value || text_starts(name, "FUZZGATE_") || environment_value(*variables, name) ||
            !(passed || (matches(listed, name, 0) && !matches(secret, name, FNM_CASEFOLD))))
            continue;
        if (passed)
            mask_add_variable(name, value + 1);
        mask_add_url_passwords(value + 1);
        strings_add(arena, &allowed, *variable);
    }
    strings_sort(&allowed);
    strings_extend(arena, variables, allowed);
}

void environment_for_target(struct arena *arena, struct strings pass_env,
                            struct strings *variables) {
    add_allowed(arena, pass_env, CAMPAIGN_VARIABLE, variables);
}

void environment_for_build(struct arena *arena, struct strings pass_env,
                           struct strings *variables) {
    add_allowed(arena, pass_env, build_list, variables);
}

void environment_mask_passed(struct strings pass_env) {
    SCOPED(arena) arena = {0};
    if (pass_env.count)
        add_allowed(&arena, pass_env, "", &(struct strings){0});
}
