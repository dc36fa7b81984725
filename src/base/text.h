/* Reading text, and one escaper for each place that untrusted text goes to. */
#pragma once

#include "base/memory.h"

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* How many characters two texts start with alike. */
size_t text_shared_start(const char *a, const char *b);
/* NULL equals the empty text. */
bool text_equal(const char *a, const char *b);
/* Whether one of the shell's `patterns` matches. They end in NULL, and may be NULL. */
bool text_matches(const char *text, const char *const *patterns);
/* The index of `text` in `names`, which ends in NULL; -1 if it is not there. */
int text_index(const char *text, const char *const *names);
/* The closest by edit distance; NULL if there are no names. */
const char *text_nearest(const char *text, const char *const *names);

/* Takes the next line, without its LF or CRLF, off the front of `rest`. */
bool bytes_next_line(struct bytes *rest, struct bytes *line);
struct bytes bytes_trim(struct bytes bytes);
struct bytes bytes_without_bom(struct bytes bytes);
bool bytes_start(struct bytes bytes, const char *prefix);
/* What follows the first `marker`; its data is NULL if there is none. */
struct bytes bytes_after(struct bytes bytes, const char *marker);
/* What comes before the first of the characters in `stops`. */
struct bytes bytes_until(struct bytes bytes, const char *stops);

bool bytes_contain(struct bytes bytes, const char *part);
/* Whether no letter, digit or _ of `text` touches that part of it. */
bool bytes_is_whole_word(struct bytes text, const char *start, size_t size);
/* What follows the last `marker`; its data is NULL if there is none. */
struct bytes bytes_after_last(struct bytes bytes, const char *marker);
/* The last whole lines that fit into `most` bytes, trimmed. */
struct bytes bytes_tail(struct bytes bytes, size_t most);
/* Copies of the pieces between NULs and the characters in `gaps`. Empty pieces are left out. */
struct strings bytes_split(struct arena *arena, struct bytes bytes, const char *gaps);
/* The number at the start, after any spaces; 0 if there is none. */
uint64_t bytes_number(struct bytes bytes, int base);

/* Writes as \xHH whatever is not valid UTF-8, or could command a terminal or a CI runner. Line
 * breaks are kept only with `lines`. */
void escape_terminal(struct buffer *out, struct bytes text, bool lines);
/* Writes `escaped_hash` for the first # of each message to a CI service, and changes nothing else.
 */
void escape_service_messages(struct buffer *out, struct bytes text, const char *escaped_hash);
/* For XML and HTML, in text and in attributes. What `escape_terminal` would hide is hidden too. */
void escape_markup(struct buffer *out, const char *text, bool lines);
/* For one line or table cell of Markdown. It makes no link, mention or reference. */
void escape_markdown(struct buffer *out, const char *text);
/* For a part of a URL; with `slashes`, those stay. */
char *url_quote(struct arena *arena, const char *text, bool slashes);
char *shell_quote(struct arena *arena, const char *word);
char *shell_join(struct arena *arena, struct strings words);
/* The size of the valid UTF-8 character at the start of `text`, or 0. */
size_t utf8_size(struct bytes text);

char *base64_encode(struct arena *arena, struct bytes bytes);
/* Ignores white space. */
MUST_USE bool base64_decode(struct buffer *out, const char *text);

/* The first few names: "a, b, c, d, e and 3 more". */
const char *name_a_few(struct arena *arena, struct strings names);

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* `text`, with `to` in the place of each `from`. A NUL follows it. */
struct bytes text_relocate(struct arena *arena, struct bytes text, const char *from,
                           const char *to);
