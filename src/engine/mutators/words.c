#include "engine/mutators/words.h"

#include "engine/mutators/scanf_example.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STRING_MIN_BYTES = 2, STRING_MAX_BYTES = 64, STRING_MAX_SPACES = 2 };

bool words_add(struct words *words, struct span word) {
    if (word.size == 0 || words->count == WORDS_MAX ||
        word.size > WORDS_TEXT_BYTES - words->text_used ||
        !bit_claim(words->filter, hash_span(word) % WORDS_FILTER_BITS))
        return false;
    memcpy(words->text + words->text_used, word.data, word.size);
    words->list[words->count].offset = words->text_used;
    words->list[words->count].size = (uint32_t)word.size;
    words->text_used += (uint32_t)word.size;
    words->count++;
    return true;
}

/* Accepts keywords and magic strings, and rejects sentences and accidentally printable data. */
static bool looks_like_a_keyword(struct span text) {
    size_t spaces = 0, wordy = 0;
    for (size_t i = 0; i < text.size; i++) {
        spaces += text.data[i] == ' ';
        wordy += is_word_byte(text.data[i]);
    }
    return text.size >= STRING_MIN_BYTES && text.size <= STRING_MAX_BYTES &&
           spaces <= STRING_MAX_SPACES && (wordy > 0 || text.size <= 3);
}

static void add_example(struct words *words, struct span format) {
    struct scanf_example example = scanf_example_of(format);
    if (example.size > 2)
        words_add(words, (struct span){example.text, example.size});
}

static void add_strings(struct words *words, const uint8_t *data, size_t size) {
    size_t start = 0;
    for (size_t at = 0; at < size; at++) {
        if ((data[at] >= ' ' && data[at] <= '~') || data[at] == '\n' || data[at] == '\r')
            continue;
        struct span text = {data + start, at - start};
        bool delimited = data[at] == 0 && (start == 0 || data[start - 1] == 0);
        if ((delimited || text.size >= 4) && looks_like_a_keyword(text)) {
            words_add(words, text);
            add_example(words, text);
        }
        start = at + 1;
    }
}

static void add_sections(struct words *words, const uint8_t *file, size_t size) {
    const ElfW(Ehdr) *header = (const void *)file;
    if (size < sizeof *header || header->e_shoff > size || header->e_shstrndx >= header->e_shnum ||
        header->e_shnum > (size - header->e_shoff) / sizeof(ElfW(Shdr)))
        return;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    const char *names = (const char *)file + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *name = names + sections[i].sh_name;
        if (strcmp(name, ".rodata") == 0 || strcmp(name, ".data") == 0)
            add_strings(words, file + sections[i].sh_offset, sections[i].sh_size);
    }
}

/* Reads the file, because in the loaded image a sanitizer has poisoned the gaps. */
void words_add_file_strings(struct words *words, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status;
    void *file = fstat(fd, &status) == 0
                     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                     : MAP_FAILED;
    close(fd);
    if (file == MAP_FAILED)
        return;
    add_sections(words, file, (size_t)status.st_size);
    munmap(file, (size_t)status.st_size);
}

static bool replace_token(struct input *input, size_t at, struct span word) {
    size_t start = at, end = at;
    while (start > 0 && is_word_byte(input->data[start - 1]))
        start--;
    while (end < input->size && is_word_byte(input->data[end]))
        end++;
    return input_replace(input, start, end - start, word);
}

/* Sets the word off with a separator, on one side or both. */
static bool insert_separated(struct rng *rng, struct input *input, size_t at, struct span word) {
    uint8_t separator = rng_one_in(rng, 4) ? '\n' : ' ';
    size_t before = at > 0 && is_word_byte(input->data[at - 1]);
    uint8_t *gap = input_open(input, at, 0, before + word.size + 1);
    if (!gap)
        return false;
    gap[0] = gap[before + word.size] = separator;
    memcpy(gap + before, word.data, word.size);
    return true;
}

bool words_insert(const struct words *words, struct rng *rng, struct input *input) {
    struct span word = words_pick(words, rng);
    if (word.size == 0)
        return false;
    size_t at = insertion_point(rng, input);
    switch (rng_below(rng, word.size > 1 && is_word_byte(word.data[0]) ? 7 : 4)) {
    case 0:
    case 1:
        return input_replace(input, at, 0, word);
    case 2:
    case 3:
        return input_replace(input, at, smaller(word.size, input->size - at), word);
    case 4:
        return insert_separated(rng, input, at, word);
    default:
        return replace_token(input, at, word);
    }
}
