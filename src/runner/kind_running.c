#include "runner/kind_running.h"

#include "build/kind.h"
#include "corpus/sequence.h"

const char *harness_program(struct arena *arena, const struct build *build) {
    (void)arena;
    return build->prebuilt ? build->prebuilt : build->variants[build->variant_count - 1].binary;
}

void input_encode(const struct target *target, struct bytes input, struct buffer *out) {
    if (running_of(target)->encode_input)
        running_of(target)->encode_input(input, out);
    else
        buffer_set(out, input);
}

bool input_to_flat(const struct build *build, struct bytes *input, struct buffer *scratch) {
    const struct flat_form *form = running_of(build->target)->flat_form;
    if (form && !form->from_file(build, *input, scratch))
        return false;
    *input = form ? buffer_view(scratch) : *input;
    return true;
}

struct bytes input_from_flat(const struct build *build, struct bytes flat, struct buffer *scratch) {
    const struct flat_form *form = running_of(build->target)->flat_form;
    if (form)
        form->to_file(build, flat, scratch);
    return form ? buffer_view(scratch) : flat;
}

bool input_is_placeholder(const struct target *target, struct bytes input) {
    const char *placeholder = running_of(target)->placeholder;
    return placeholder && bytes_equal(input, bytes_of(placeholder));
}

struct bytes input_cut(const struct target *target, struct bytes file) {
    if (target->cuts_seeds && file.size > target->max_len && !is_sequence_file(file))
        file.size = target->max_len;
    return file;
}

const struct driver *driver_for(const struct target *target, enum engine engine) {
    static const struct driver *const common[] = {&native_driver, &libfuzzer_driver, &afl_driver,
                                                  &honggfuzz_driver, &blind_driver};
    for (size_t i = 0; i < LENGTH(common); i++)
        if (common[i]->id == engine)
            return common[i];
    return running_of(target)->driver;
}

bool engines_are_of_a_kind(const char *engines) {
    for (const struct target_kind *const *kind = target_kinds; *kind; kind++)
        if ((*kind)->running->driver && !((*kind)->building->engines & ENGINE_BIT(ENGINE_NATIVE)) &&
            strstr(engines, (*kind)->running->driver->name))
            return true;
    return false;
}
