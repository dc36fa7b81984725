#include "corpus/packs.h"

#include "base/digest.h"
#include "base/events.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/archive.h"
#include "corpus/folder.h"
#include "engine/pool.h"

#include <stdio.h>
#include <unistd.h>

enum { PACK_INPUTS = 20000, PACK_BYTES = 1 << 24, PACK_MAX_BYTES = 1 << 27, HASH_DIGITS = 64 };

static const char ending[] = ".tar.gz";
static const double local_share = 0.3; /* of the time: for packing before, or unpacking after */

struct dock {
    struct arena *arena;
    const char *state, *scratch;
    struct strings packs; /* those of the store, for the targets that are wanted */
    struct shipment *shipment;
};

static const char *target_of(struct arena *arena, const char *pack) {
    return arena_copy(arena, bytes_until(bytes_of(pack), "/"));
}

static const char *index_of(const struct dock *dock, const char *pack) {
    return arena_printf(dock->arena, "%s/packs/%.*s", dock->state,
                        (int)(strlen(pack) - strlen(ending)), pack);
}

static const char *corpus_of(const struct dock *dock, const char *target) {
    return arena_printf(dock->arena, "%s/corpus/%s", dock->state, target);
}

static bool dock_open(struct dock *dock, const struct remote *remote, struct strings targets,
                      struct error *error) {
    struct strings paths = {0};
    if (!remote_list(remote, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = strchr(paths.items[i], '/');
        if (name && strspn(++name, "0123456789abcdef") == HASH_DIGITS &&
            strcmp(name + HASH_DIGITS, ending) == 0 &&
            strings_contain(targets, target_of(dock->arena, paths.items[i])))
            strings_add(dock->arena, &dock->packs, paths.items[i]);
    }
    return folder_make_temporary(dock->arena, &dock->scratch, error);
}

static bool out_of_time(struct error *error) {
    error_set(error, "the time ran out before all inputs were done");
    return error_hint(error, "what is done is kept; try again, or allow more with --time");
}

/* A new set of the inputs that the store is known to have. */
static json_t *stored_inputs(const struct dock *dock, const char *target) {
    json_t *names = json_object();
    for (size_t i = 0; i < dock->packs.count; i++) {
        struct arena arena = {0};
        struct bytes rest =
            strcmp(target_of(&arena, dock->packs.items[i]), target) == 0
                ? file_contents(&arena, index_of(dock, dock->packs.items[i]), PACK_MAX_BYTES)
                : bytes_of("");
        for (struct bytes line; bytes_next_line(&rest, &line);)
            json_object_setn_new_nocheck(names, line.data, line.size, json_true());
        arena_release(&arena);
    }
    return names;
}

/* Takes files off the front of `names`. An index counts only once the store lists its pack. */
static bool make_pack(const struct dock *dock, const char *target, struct strings *names,
                      struct strings *made, struct error *error) {
    struct arena arena = {0};
    struct buffer input = {0}, index = {0};
    struct parcel parcel;
    const char *path = arena_printf(&arena, "%s/%s/new%s", dock->scratch, target, ending),
               *folder = corpus_of(dock, target);
    size_t count = 0;
    bool ok = parcel_open(&parcel, path, error);
    for (size_t bytes = 0; ok && names->count && count < PACK_INPUTS && bytes < PACK_BYTES;
         names->items++, names->count--) {
        if (!file_read(path_join(&arena, folder, *names->items), INPUT_MAX_BYTES, &input,
                       &(struct error){0}))
            continue;
        ok = parcel_add(&parcel, digest_sha1(buffer_view(&input)).hex, buffer_view(&input), false,
                        error);
        buffer_printf(&index, "%s\n", *names->items);
        bytes += input.size;
        count++;
    }
    if ((ok = parcel_close(&parcel, ok, error) && file_read(path, PACK_MAX_BYTES, &input, error)) &&
        count) {
        const char *pack = arena_printf(dock->arena, "%s/%s%s", target,
                                        digest_sha256(buffer_view(&input)).hex, ending);
        ok = (rename(path, path_join(&arena, dock->scratch, pack)) == 0 ||
              error_system(error, "write", pack)) &&
             file_replace_lazily(index_of(dock, pack), buffer_view(&index), error);
        strings_add(dock->arena, made, pack);
        dock->shipment->inputs += count;
        dock->shipment->bytes += input.size;
    }
    buffer_release(&input);
    buffer_release(&index);
    arena_release(&arena);
    return ok;
}

bool packs_push(const struct remote *remote, const char *state, struct strings targets,
                struct shipment *shipment, struct error *error) {
    struct dock dock = {remote->arena, state, .shipment = shipment};
    struct strings made = {0};
    bool ok = dock_open(&dock, remote, targets, error), whole = true;
    double packing_ends = now() + local_share * (remote->deadline - now());
    for (size_t t = 0; ok && t < targets.count; t++) {
        struct strings all = {0}, lacking = {0};
        json_t *stored = stored_inputs(&dock, targets.items[t]);
        ok = folder_names(dock.arena, corpus_of(&dock, targets.items[t]), &all, error);
        for (size_t i = 0; i < all.count; i++)
            if (!json_object_get(stored, all.items[i]))
                strings_add(dock.arena, &lacking, all.items[i]);
        json_decref(stored);
        while (ok && lacking.count && (!made.count || now() < packing_ends))
            ok = make_pack(&dock, targets.items[t], &lacking, &made, error);
        whole &= !lacking.count;
    }
    ok = ok && remote_send(remote, dock.scratch, made, error);
    *shipment = ok ? (struct shipment){made.count, shipment->inputs, shipment->bytes}
                   : (struct shipment){0};
    if (dock.scratch)
        path_remove(dock.scratch);
    return ok && (whole || out_of_time(error));
}

struct unpacking {
    const char *folder;
    struct buffer index;
    uint64_t *added;
    double deadline;
};

static bool take_input(void *context, struct bytes input, struct error *error) {
    struct unpacking *unpacking = context;
    bool added = false, ok = (now() < unpacking->deadline || out_of_time(error)) &&
                             corpus_save(unpacking->folder, input, &added, error);
    *unpacking->added += added;
    buffer_printf(&unpacking->index, "%s\n", digest_sha1(input).hex);
    return ok;
}

static bool unpack(const struct dock *dock, const char *pack, double deadline,
                   struct error *error) {
    struct arena arena = {0};
    const char *path = path_join(&arena, dock->scratch, pack);
    struct bytes contents = file_contents(&arena, path, PACK_MAX_BYTES);
    struct unpacking unpacking = {corpus_of(dock, target_of(&arena, pack)),
                                  .added = &dock->shipment->inputs, .deadline = deadline};
    bool sound = text_starts(path_name(pack), digest_sha256(contents).hex), ok = true;
    if (sound)
        ok = archive_each(path, take_input, &unpacking, &(uint64_t){0}, error) &&
             (events_interrupt() ||
              file_replace_lazily(index_of(dock, pack), buffer_view(&unpacking.index), error));
    if (!sound || (!ok && error->usage)) {
        strings_add(dock->arena, &dock->shipment->damaged, pack);
        ok = true;
    } else {
        dock->shipment->packs += ok;
        dock->shipment->bytes += contents.size;
    }
    buffer_release(&unpacking.index);
    arena_release(&arena);
    return ok;
}

bool packs_pull(const struct remote *remote, const char *state, struct strings targets,
                struct shipment *shipment, struct error *error) {
    struct dock dock = {remote->arena, state, .shipment = shipment};
    struct strings wanted = {0};
    struct remote hurried = *remote;
    struct error failure;
    /* A corpus that was thrown away is fetched again; files that were minimised away are not. */
    for (size_t t = 0; t < targets.count; t++)
        if (rmdir(corpus_of(&dock, targets.items[t])) == 0 ||
            !path_exists(corpus_of(&dock, targets.items[t])))
            path_remove(arena_printf(dock.arena, "%s/packs/%s", state, targets.items[t]));
    if (!dock_open(&dock, remote, targets, error))
        return false;
    for (size_t i = 0; i < dock.packs.count; i++)
        if (!path_exists(index_of(&dock, dock.packs.items[i])))
            strings_add(dock.arena, &wanted, dock.packs.items[i]);
    hurried.deadline -= local_share * (remote->deadline - now());
    bool fetched = remote_fetch(&hurried, dock.scratch, wanted, &failure), ok = true;
    for (size_t i = 0; ok && i < wanted.count; i++)
        ok = !path_exists(path_join(dock.arena, dock.scratch, wanted.items[i])) ||
             unpack(&dock, wanted.items[i], remote->deadline, error);
    path_remove(dock.scratch);
    if (ok && !fetched) {
        shipment->damaged.count = 0; /* they may only have been cut off */
        *error = failure;
    }
    return ok && fetched;
}
