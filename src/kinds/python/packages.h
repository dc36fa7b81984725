/* The project's packages that a harness may use: folders with a setup.py, or the like. */
#pragma once

#include "config/project.h"

struct python_packages {
    struct strings import_folders; /* where their code lies, starting with "." and "src" */
    const char *with_extensions;   /* the first that declares extension modules; may be NULL */
};

/* Those above the harness, and those elsewhere whose manifest names one of its imports. */
struct python_packages packages_find(struct project *project, const char *harness);

/* Whether the text of a manifest declares extension modules. */
bool extensions_are_declared(struct bytes manifest);

/* A folder in the project and those above it, up to ".". One outside the root gives only that. */
struct strings folders_up_to_root(struct arena *arena, const char *folder);
