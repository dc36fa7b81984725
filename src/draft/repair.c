#include "draft/repair.h"

#include "base/files.h"
#include "base/text.h"
#include "draft/names.h"

enum { CONTRACT_FRAMES = 2 }; /* a check this near the harness guards the API's contract */

struct suspect {
    const struct recipe *recipe;
    const struct harness_text *source;
    const char *path;
    const struct finding *finding;
    bool is_ordinary;
};

static struct line_purpose purpose_at(const struct harness_text *source, uint64_t line) {
    return line && line <= source->lines.count ? source->lines.items[line - 1]
                                               : (struct line_purpose){0};
}

static bool is_harness(const struct suspect *suspect, const struct frame *frame) {
    return frame->file && strcmp(path_name(frame->file), path_name(suspect->path)) == 0;
}

/* The index of the harness's frame; the count if the stack was cut before it. */
static size_t depth_in(const struct suspect *suspect, struct frames frames) {
    size_t depth = 0;
    while (depth < frames.count && !is_harness(suspect, &frames.items[depth]))
        depth++;
    return depth;
}

static struct line_purpose purpose_of(const struct suspect *suspect, struct frames frames) {
    size_t depth = depth_in(suspect, frames);
    return purpose_at(suspect->source, depth < frames.count ? frames.items[depth].line : 0);
}

/* A stack that was cut before the harness still names the function that it called. */
static struct step *step_of(const struct suspect *suspect, struct frames frames) {
    struct step *found = purpose_of(suspect, frames).step;
    for (size_t i = frames.count; !found && i--;)
        FOR_EACH(step, *suspect->recipe)
            if (!(*step)->is_removed &&
                text_equal(frames.items[i].function, (*step)->function->name))
                found = *step;
    return found ? found : suspect->recipe->entry;
}

static bool has_other_release(const struct value *value) {
    return value->release + 1 < value->releases.count;
}

static bool has_options(const struct step *step) {
    for (size_t i = 0; !step->is_plain && i < step->function->parameters.count; i++)
        if (role_is_option(step->arguments[i].role))
            return true;
    return false;
}

static bool passes_nothing(const struct step *step) {
    for (size_t i = 0; i < step->function->parameters.count; i++) {
        const struct argument *argument = &step->arguments[i];
        if ((argument->role == ROLE_CONSTANT && text_equal(argument->constant, "NULL")) ||
            argument->role == ROLE_CALLBACK ||
            (argument->role == ROLE_OBJECT && argument->value->step == step &&
             !name_is_status(argument->value->base_name)))
            return true;
    }
    return false;
}

static bool takes_characters(const struct step *step) {
    for (size_t i = 0; i < step->function->parameters.count; i++)
        if (step->arguments[i].role == ROLE_BYTES)
            return step->function->parameters.items[i].base == BASE_CHAR;
    return false;
}

static struct repair give_up(const struct recipe *recipe, struct step *step) {
    bool is_needed = step == recipe->entry;
    FOR_EACH(value, recipe->values)
        is_needed |= (*value)->step == step && step->purpose == STEP_PREPARE;
    return (struct repair){is_needed ? REPAIR_HOPELESS : REPAIR_REMOVAL, step};
}

/* Of the lines in its stacks that free something, the one whose value was made last. */
static struct value *wrongly_freed(const struct suspect *suspect) {
    struct value *found = NULL;
    FOR_EACH(value, suspect->recipe->values)
        FOR_EACH(stack, suspect->finding->details.stacks)
            if (purpose_of(suspect, stack->frames).released == *value)
                found = *value;
    return found;
}

/* The stack that says where the memory came from, if the harness itself is at its top. */
static const struct trace *own_memory(const struct suspect *suspect) {
    const struct finding_details *details = &suspect->finding->details;
    for (size_t i = 1; i < details->stacks.count; i++) {
        struct frames frames = details->stacks.items[i].frames;
        size_t depth = depth_in(suspect, frames);
        if (depth < frames.count && (!depth || (depth == 1 && !frames.items[0].file)))
            return &details->stacks.items[i];
    }
    return NULL;
}

static bool has_role(const struct step *step, enum parameter_role role) {
    for (size_t i = 0; i < step->function->parameters.count; i++)
        if (step->arguments[i].role == role)
            return true;
    return false;
}

static bool is_misuse(const struct suspect *suspect, const struct step *step) {
    const struct finding *finding = suspect->finding;
    const struct trace *memory = own_memory(suspect);
    size_t depth = depth_in(suspect, finding->details.frames);
    bool has_stack = finding->details.frames.count > 0;
    bool is_null = text_starts(finding->kind, "null-") ||
                   text_matches(finding->summary, (const char *[]){"*non-zero offset*null*", NULL});
    /* A library's own tests miss undefined behaviour, so ordinary inputs may show it. */
    bool is_no_argument =
        depth > CONTRACT_FRAMES && name_has(finding->kind, "integer shift undefined");
    bool stands = finding->class == CLASS_UNDEFINED && !is_null &&
                  (!has_role(step, ROLE_CONSTANT) || is_no_argument);
    if ((suspect->is_ordinary && !stands) || (has_stack && !depth) ||
        finding->class == CLASS_LEAK || (memory && purpose_of(suspect, memory->frames).step) ||
        (finding->class == CLASS_ABORT && has_stack && depth <= CONTRACT_FRAMES) ||
        (is_null && passes_nothing(step)) ||
        (text_equal(finding->kind, "global-buffer-overflow") && has_role(step, ROLE_BUFFER)))
        return true;
    /* Only a memory error or undefined behaviour shows more than a call in the wrong state. */
    bool is_bad_handle = depth <= CONTRACT_FRAMES && name_has(finding->kind, "misaligned wild");
    return step != suspect->recipe->entry &&
           (is_null || is_bad_handle || finding->class > CLASS_UNDEFINED);
}

/* Whether it gives the library back all that it got, each by the likeliest function, or with
 * `as_usual` by one that the project's own code calls for that. */
static bool frees_everything(const struct recipe *recipe, bool as_usual) {
    size_t freed = 0;
    FOR_EACH(each, recipe->values) {
        const struct value *value = *each;
        if (value->step->is_removed || (value->is_stored && name_has(value->base_name, "err*")))
            continue;
        const struct release *release = &value->releases.items[value->release];
        if (!release->function || release->is_guess || (as_usual && !release->is_usual) ||
            (value->release && value->step->purpose != STEP_FOLLOW))
            return false;
        freed++;
    }
    return freed;
}

/* A parser that leaks on an error is at fault itself. On an ordinary input, a wrong free is the
 * likelier cause. */
static bool is_leak_of_library(const struct suspect *suspect, const struct step *step) {
    return suspect->finding->class == CLASS_LEAK && step == suspect->recipe->entry &&
           frees_everything(suspect->recipe, suspect->is_ordinary) &&
           depth_in(suspect, suspect->finding->details.frames) > CONTRACT_FRAMES;
}

struct repair repair_for_finding(const struct recipe *recipe, const struct harness_text *source,
                                 struct failure failure) {
    const struct finding *finding = failure.finding;
    struct bytes input = failure.input;
    struct suspect suspect = {recipe, source, failure.path, finding, failure.is_ordinary};
    struct step *step = step_of(&suspect, finding->details.frames);
    struct value *value = finding->class == CLASS_LEAK ? NULL : wrongly_freed(&suspect);
    if (is_leak_of_library(&suspect, step))
        return (struct repair){REPAIR_NONE, step};
    /* A free that fails only on rare inputs is the right one, and the library is at fault. */
    if (value && (failure.is_ordinary || value->step->purpose == STEP_FOLLOW ||
                  value->releases.items[value->release].is_guess))
        return has_other_release(value) ? (struct repair){REPAIR_FREEING, value->step, value}
                                        : give_up(recipe, value->step);
    FOR_EACH(each, recipe->values)
        if (finding->class == CLASS_LEAK && (*each)->step == step && has_other_release(*each))
            return (struct repair){REPAIR_FREEING, step, *each};
    bool gives_options = input.size && (unsigned char)input.data[input.size - 1] == OPTIONS_MARK;
    if (gives_options && has_options(step))
        return (struct repair){REPAIR_CAUTION, step};
    FOR_EACH(other, *recipe)
        if (gives_options && !(*other)->is_removed && (*other)->purpose != STEP_FOLLOW &&
            has_options(*other))
            return (struct repair){REPAIR_CAUTION, *other};
    if (failure.is_ordinary && step == recipe->entry && !recipe->is_terminated &&
        takes_characters(step) && text_equal(finding->kind, "heap-buffer-overflow"))
        return (struct repair){REPAIR_CAUTION};
    return is_misuse(&suspect, step) ? give_up(recipe, step) : (struct repair){REPAIR_NONE, step};
}

bool failure_is_misuse(struct failure failure, bool guesses, bool owns_memory) {
    const struct finding *finding = failure.finding;
    struct suspect suspect = {.path = failure.path, .finding = finding};
    const struct finding_details *details = &finding->details;
    size_t depth = depth_in(&suspect, details->frames);
    if (details->frames.count && !depth)
        return true;
    if (!guesses)
        return false;
    bool is_near = depth <= CONTRACT_FRAMES;
    if ((failure.is_ordinary && finding->class != CLASS_UNDEFINED) ||
        finding->class == CLASS_LEAK || (is_near && text_starts(finding->kind, "null-")))
        return true;
    /* The stack that comes second says where the block was freed. */
    bool is_freed_early = details->stacks.count > 2 &&
                          depth_in(&suspect, details->stacks.items[1].frames) <= CONTRACT_FRAMES;
    return owns_memory &&
           (own_memory(&suspect) || is_freed_early || (is_near && finding->class == CLASS_ABORT));
}

struct repair repair_for_build(const struct recipe *recipe, const struct harness_text *source,
                               const char *path, const char *output) {
    struct line_purpose purpose = {0};
    struct bytes rest = bytes_of(or_empty(output)), line;
    while (!purpose.step && bytes_next_line(&rest, &line)) {
        struct bytes place = bytes_after(bytes_after(line, path_name(path)), ":");
        if (bytes_contain(line, "error") || bytes_contain(line, "undefined"))
            purpose = purpose_at(source, bytes_number(place, 10));
    }
    if (purpose.released && has_other_release(purpose.released))
        return (struct repair){REPAIR_FREEING, purpose.step, purpose.released};
    if (purpose.step && has_options(purpose.step))
        return (struct repair){REPAIR_CAUTION, purpose.step};
    return give_up(recipe, purpose.step ? purpose.step : recipe->entry);
}

void repair_apply(struct recipe *recipe, struct repair repair) {
    if (repair.kind == REPAIR_FREEING)
        repair.value->release++;
    else if (repair.kind == REPAIR_CAUTION)
        *(repair.step ? &repair.step->is_plain : &recipe->is_terminated) = true;
    else if (repair.kind == REPAIR_REMOVAL)
        repair.step->is_removed = true;
}
