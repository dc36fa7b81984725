#include "kinds/go/words.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "config/sources.h"
#include "kinds/go/input.h"
#include "kinds/go/tokens.h"

enum {
    MAX_WORDS = 4096,
    MAX_WORDS_PER_FILE = 1024, /* a generated table would leave no room for the rest */
    WORD_MAX_BYTES = 32,
    SAMPLE_MAX_BYTES = 256,
};

struct collection {
    struct arena *arena;
    struct dictionary words;
    struct map seen;
};

/* Leaves out messages: they have spaces, or a verb of package fmt. */
static bool is_wanted(struct bytes word, bool of_test) {
    if (word.size < 2 || word.size > (of_test ? SAMPLE_MAX_BYTES : WORD_MAX_BYTES))
        return false;
    for (const char *verb = "svqdw"; *verb; verb++)
        if (bytes_contain(word, (char[]){'%', *verb, '\0'}))
            return false;
    return of_test || !bytes_contain(bytes_after(word, " "), " ");
}

static void add_word(struct collection *collection, struct bytes word, bool of_test) {
    SCOPED(buffer) key = {0};
    if (!is_wanted(word, of_test))
        return;
    go_quote(word, &key);
    if (map_has(&collection->seen, key.data))
        return;
    map_add(&collection->seen, key.data);
    *LIST_PUSH(collection->arena, &collection->words) = arena_bytes(collection->arena, word);
}

static bool starts_declaration(struct bytes rest) {
    return bytes_start(rest, "\nfunc") || bytes_start(rest, "\nvar") ||
           bytes_start(rest, "\nconst") || bytes_start(rest, "\ntype");
}

static void add_literals(struct collection *collection, struct bytes rest, bool of_test) {
    SCOPED(buffer) word = {0};
    size_t most = collection->words.count + MAX_WORDS_PER_FILE;
    bool past_imports = false;
    while (rest.size && collection->words.count < most && collection->words.count < MAX_WORDS) {
        past_imports |= *rest.data == '\n' && starts_declaration(rest);
        struct bytes token = go_token_take(&rest);
        if (!past_imports || token.size < 2 || *token.data == '/')
            continue;
        struct bytes inside = {token.data + 1, token.size - 2};
        /* A field's tag, as in `json:"name,omitempty"`, names a key of the input. */
        bool is_tag = !of_test && bytes_contain(inside, ":\"");
        if (*token.data == '`')
            buffer_set(&word, is_tag ? bytes_until(bytes_after(inside, ":\""), "\",") : inside);
        else
            go_unquote(inside, &word);
        add_word(collection, buffer_view(&word), of_test);
    }
}

struct dictionary go_words_of(struct arena *arena, const char *root, const char *tested,
                              struct strings files) {
    struct collection collection = {arena};
    /* The tested package's code, then the other packages', and then the tests. */
    for (int round = 0; round < 3; round++)
        for (size_t i = files.count; i-- > 0 && collection.words.count < MAX_WORDS;) {
            SCOPED(arena) scratch = {0};
            const char *path = files.items[i];
            bool of_test = text_ends(path, "_test.go"),
                 is_tested = strcmp(path_folder(&scratch, path), tested) == 0;
            if (round == (of_test ? 2 : !is_tested) && text_ends(path, ".go") &&
                path_is_within(root, path) &&
                (is_tested || !source_is_vendored(path_relative(root, path))))
                add_literals(&collection, file_contents(&scratch, path, SOURCE_MAX_BYTES), of_test);
        }
    map_release(&collection.seen);
    return collection.words;
}
