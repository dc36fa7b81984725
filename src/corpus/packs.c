#include "corpus/packs.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "corpus/archive.h"
#include "corpus/folder.h"
#include "engine/pool.h"
#include "os/events.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { PACK_INPUTS = 20000, PACK_BYTES = 1 << 24, PACK_MAX_BYTES = 1 << 27, HASH_DIGITS = 64 };

enum { MARKER_KEPT_SECONDS = 90 * 86400, MAX_PULL_ROUNDS = 3 };

static const char ending[] = ".tar.gz", marker_ending[] = ".pruned-";
static const double local_share = 0.3; /* of the time: for packing before, or unpacking after */

struct transfer {
    struct arena *arena;
    const char *state, *scratch;
    struct strings packs;   /* those of the store, for the targets that are wanted */
    struct strings markers; /* of its packs that were pruned */
    bool replacing;
    struct shipment *shipment;
};

static const char *target_of(struct arena *arena, const char *pack) {
    return arena_copy(arena, bytes_until(bytes_of(pack), "/"));
}

/* "<target>/<sha256>", of a pack or of its marker. */
static const char *stem_of(struct arena *arena, const char *pack) {
    return arena_copy(arena, (struct bytes){pack, strcspn(pack, "/") + 1 + HASH_DIGITS});
}

static const char *index_of(const struct transfer *transfer, const char *pack) {
    return arena_printf(transfer->arena, "%s/packs/%s", transfer->state,
                        stem_of(transfer->arena, pack));
}

static const char *corpus_of(const struct transfer *transfer, const char *target) {
    return arena_printf(transfer->arena, "%s/corpus/%s", transfer->state, target);
}

static bool transfer_open(struct transfer *transfer, const struct remote *remote,
                          struct strings targets, struct error *error) {
    struct strings paths = {0};
    if (!remote_list(remote, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = strchr(paths.items[i], '/');
        if (!name || strspn(++name, "0123456789abcdef") != HASH_DIGITS ||
            !strings_contain(targets, target_of(transfer->arena, paths.items[i])))
            continue;
        if (strcmp(name + HASH_DIGITS, ending) == 0)
            strings_add(transfer->arena, &transfer->packs, paths.items[i]);
        else if (text_starts(name + HASH_DIGITS, marker_ending))
            strings_add(transfer->arena, &transfer->markers, paths.items[i]);
    }
    return folder_make_temporary(transfer->arena, &transfer->scratch, error);
}

static bool out_of_time(struct error *error) {
    error_set(error, "the time ran out before all inputs were done");
    return error_hint(error, "what is done is kept; try again, or allow more with --time");
}

/* Adds the names of the inputs in the target's `packs`. False if none of them is the target's. */
static bool add_indexes(const struct transfer *transfer, struct strings packs, const char *target,
                        struct map *names) {
    bool any = false;
    for (size_t i = 0; i < packs.count; i++) {
        if (strcmp(target_of(transfer->arena, packs.items[i]), target) != 0)
            continue;
        SCOPED(arena) arena = {0};
        struct bytes rest =
            file_contents(&arena, index_of(transfer, packs.items[i]), PACK_MAX_BYTES);
        for (struct bytes line; bytes_next_line(&rest, &line);)
            map_add(names, arena_copy(&arena, line));
        any = true;
    }
    return any;
}

/* Packs files off the front of `names`, and writes the pack's index. That index is ignored until
 * the store lists the pack, so a failed push does no harm. */
static bool make_pack(const struct transfer *transfer, const char *target, struct strings *names,
                      struct strings *made, struct error *error) {
    SCOPED(arena) arena = {0};
    SCOPED(buffer) input = {0}, index = {0};
    struct parcel parcel;
    const char *path = arena_printf(&arena, "%s/%s/new%s", transfer->scratch, target, ending),
               *folder = corpus_of(transfer, target);
    size_t count = 0;
    /* A replacement must not have the name of a pack that another machine is about to remove, so it
     * gets a file of its own, which readers skip. */
    bool ok = parcel_open(&parcel, path, error) &&
              (!transfer->replacing ||
               parcel_add(&parcel, ".unique",
                          bytes_of(arena_printf(&arena, "%x %x", random_number(), random_number())),
                          false, error));
    for (size_t bytes = 0; ok && names->count && count < PACK_INPUTS && bytes < PACK_BYTES;
         names->items++, names->count--) {
        if (!file_read(path_join(&arena, folder, *names->items), INPUT_MAX_BYTES, &input, error)) {
            ok = !transfer->replacing;
            continue;
        }
        ok = parcel_add(&parcel, digest_sha1(buffer_view(&input)).hex, buffer_view(&input), false,
                        error);
        buffer_printf(&index, "%s\n", *names->items);
        bytes += input.size;
        count++;
    }
    if ((ok = parcel_close(&parcel, ok, error) && file_read(path, PACK_MAX_BYTES, &input, error)) &&
        count) {
        const char *pack = arena_printf(transfer->arena, "%s/%s%s", target,
                                        digest_sha256(buffer_view(&input)).hex, ending);
        ok = (rename(path, path_join(&arena, transfer->scratch, pack)) == 0 ||
              error_system(error, "write", pack)) &&
             file_replace_lazily(index_of(transfer, pack), buffer_view(&index), error);
        strings_add(transfer->arena, made, pack);
        transfer->shipment->inputs += count;
        transfer->shipment->bytes += input.size;
    }
    return ok;
}

bool packs_push(const struct remote *remote, const char *state, struct strings targets,
                struct shipment *shipment, struct error *error) {
    struct transfer transfer = {remote->arena, state, .shipment = shipment};
    struct strings made = {0};
    bool ok = transfer_open(&transfer, remote, targets, error), whole = true;
    double packing_ends = now() + local_share * (remote->deadline - now());
    for (size_t t = 0; ok && t < targets.count; t++) {
        struct strings all = {0}, lacking = {0};
        SCOPED(map) stored = {0}; /* what the store has, or has pruned for better inputs */
        if (add_indexes(&transfer, transfer.packs, targets.items[t], &stored))
            add_indexes(&transfer, transfer.markers, targets.items[t], &stored);
        ok = folder_names(transfer.arena, corpus_of(&transfer, targets.items[t]), &all, error);
        for (size_t i = 0; i < all.count; i++)
            if (!map_has(&stored, all.items[i]))
                strings_add(transfer.arena, &lacking, all.items[i]);
        while (ok && lacking.count && (!made.count || now() < packing_ends))
            ok = make_pack(&transfer, targets.items[t], &lacking, &made, error);
        whole &= !lacking.count;
    }
    ok = ok && remote_send(remote, transfer.scratch, made, error);
    *shipment = ok ? (struct shipment){made.count, shipment->inputs, shipment->bytes}
                   : (struct shipment){0};
    if (transfer.scratch)
        path_remove(transfer.scratch);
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

static bool unpack(const struct transfer *transfer, const char *pack, double deadline,
                   struct error *error) {
    SCOPED(arena) arena = {0};
    const char *path = path_join(&arena, transfer->scratch, pack);
    struct bytes contents = file_contents(&arena, path, PACK_MAX_BYTES);
    struct unpacking unpacking = {corpus_of(transfer, target_of(&arena, pack)),
                                  .added = &transfer->shipment->inputs, .deadline = deadline};
    bool intact = text_starts(path_name(pack), digest_sha256(contents).hex), ok = true;
    if (intact)
        ok = archive_each(path, take_input, &unpacking, &(uint64_t){0}, error) &&
             (events_interrupt() ||
              file_replace_lazily(index_of(transfer, pack), buffer_view(&unpacking.index), error));
    if (!intact || (!ok && error->usage)) {
        strings_add(transfer->arena, &transfer->shipment->damaged, pack);
        ok = true;
    } else {
        transfer->shipment->packs += ok;
        if (ok && !events_interrupt())
            strings_add(transfer->arena, &transfer->shipment->unpacked, pack);
        transfer->shipment->bytes += contents.size;
    }
    buffer_release(&unpacking.index);
    return ok;
}

/* `vanished` is set if a pack was listed, but had gone by the time it was fetched. */
static bool pull_once(const struct remote *remote, const char *state, struct strings targets,
                      struct shipment *shipment, bool *vanished, struct error *error) {
    struct transfer transfer = {remote->arena, state, .shipment = shipment};
    struct strings wanted = {0};
    struct remote fetching = *remote;
    struct error failure;
    if (!transfer_open(&transfer, remote, targets, error))
        return false;
    for (size_t i = 0; i < transfer.packs.count; i++)
        if (!path_exists(index_of(&transfer, transfer.packs.items[i])) &&
            !strings_contain(shipment->damaged, transfer.packs.items[i]))
            strings_add(transfer.arena, &wanted, transfer.packs.items[i]);
    fetching.deadline -= local_share * (remote->deadline - now());
    bool fetched = remote_fetch(&fetching, transfer.scratch, wanted, &failure), ok = true;
    for (size_t i = 0; ok && i < wanted.count; i++)
        if (path_exists(path_join(transfer.arena, transfer.scratch, wanted.items[i])))
            ok = unpack(&transfer, wanted.items[i], remote->deadline, error);
        else
            *vanished = true;
    path_remove(transfer.scratch);
    if (ok && !fetched) {
        shipment->damaged.count = 0; /* they may only have been cut off */
        *error = failure;
    }
    return ok && fetched;
}

void packs_forget(const char *state, const char *target) {
    SCOPED(arena) arena = {0};
    path_remove(arena_printf(&arena, "%s/packs/%s", state, target));
}

bool packs_pull(const struct remote *remote, const char *state, struct strings targets,
                struct shipment *shipment, struct error *error) {
    /* A corpus that was thrown away is fetched again; files that were minimised away are not. */
    for (size_t t = 0; t < targets.count; t++) {
        const char *folder = corpus_of(&(struct transfer){remote->arena, state}, targets.items[t]);
        if (rmdir(folder) == 0 || !path_exists(folder))
            packs_forget(state, targets.items[t]);
    }
    /* A pack vanishes when another machine prunes it, and its replacement is there by then. */
    bool ok = true, vanished = true;
    for (int round = 0; ok && vanished && round < MAX_PULL_ROUNDS; round++) {
        vanished = false;
        ok = pull_once(remote, state, targets, shipment, &vanished, error);
    }
    return ok;
}

static bool remove_old_packs(struct transfer *transfer, const struct remote *remote,
                             struct strings old, struct error *error) {
    struct strings markers = {0}, gone = {0};
    time_t present = time(NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < old.count; i++) {
        const char *marker =
            arena_printf(transfer->arena, "%s%s%lld", stem_of(transfer->arena, old.items[i]),
                         marker_ending, (long long)present);
        strings_add(transfer->arena, &markers, marker);
        ok = file_replace_lazily(path_join(transfer->arena, transfer->scratch, marker),
                                 bytes_of(""), error);
    }
    strings_extend(transfer->arena, &gone, old);
    for (size_t i = 0; i < transfer->markers.count; i++) {
        time_t made = (time_t)bytes_number(
            bytes_after_last(bytes_of(transfer->markers.items[i]), marker_ending), 10);
        if (difftime(present, made) > MARKER_KEPT_SECONDS)
            strings_add(transfer->arena, &gone, transfer->markers.items[i]);
    }
    return ok && remote_send(remote, transfer->scratch, markers, error) &&
           remote_remove(remote, gone, error);
}

bool packs_replace(const struct remote *remote, const char *state, const char *target,
                   struct strings old, struct shipment *shipment, struct error *error) {
    struct transfer transfer = {remote->arena, state, .replacing = true, .shipment = shipment};
    struct strings paths = {0}, made = {0};
    const char *folder = corpus_of(&transfer, target);
    bool ok = transfer_open(&transfer, remote, (struct strings){&target, 1}, error) &&
              folder_files(transfer.arena, folder, &paths, error);
    for (size_t i = 0; i < paths.count; i++)
        paths.items[i] = path_relative(folder, paths.items[i]);
    while (ok && paths.count)
        ok = (now() < remote->deadline || out_of_time(error)) &&
             make_pack(&transfer, target, &paths, &made, error);
    ok = ok &&
         (made.count ||
          error_set(error, "the corpus of %s is empty, so the store is left as it is", target)) &&
         remote_send(remote, transfer.scratch, made, error) &&
         remove_old_packs(&transfer, remote, old, error);
    shipment->packs = made.count;
    if (transfer.scratch)
        path_remove(transfer.scratch);
    return ok;
}
