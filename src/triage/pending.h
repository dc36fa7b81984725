/* The queues of pending crashes, and how each crash is counted when it leaves them. */
#pragma once

#include "triage/state.h"

void queue_push(struct crash_queue *queue, struct pending_crash *pending);
struct pending_crash *queue_pop(struct crash_queue *queue);

/* Counts the crash and its duplicates, and frees it. An unchecked one stays in the inbox. */
void pending_settle(struct triage *triage, struct pending_crash *pending,
                    enum disposition disposition);

/* Frees a pending crash whose input turned out to be only slow. It was no crash. */
void pending_dismiss(struct triage *triage, struct pending_crash *pending);

/* The seeds and the corpus, and then `history`. */
struct sequence history_with_corpus(struct triage *triage, struct arena *arena,
                                    const struct sequence *history);
