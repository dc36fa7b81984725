/* The table of commands, what reads it, and the entry points that its rows name. */
#pragma once

#include "cli/call.h"

extern const struct subcommand commands[]; /* ends in a row without a name */

/* Fills in the call's options and arguments. `*command` is NULL where only help was asked for. */
MUST_USE bool arguments_parse(struct call *call, struct strings words,
                              const struct subcommand **command);
/* The help of one command, or of all if that is NULL. */
void help_write(struct page *page, const struct subcommand *command);

/* Writes the workflows for `--ci`. */
MUST_USE bool write_workflows(struct call *call);

command_function command_init, command_draft, command_list, command_check, command_doctor;
command_function command_gate, command_probe, command_coverage, command_audit, command_merge;
command_function command_report, command_publish;
command_function command_findings_list, command_findings_show, command_findings_minimize,
    command_findings_promote, command_findings_decide, command_findings_bundle,
    command_findings_bisect;
command_function command_reports_list, command_reports_show, command_reports_reject;
command_function command_corpus_add, command_corpus_export, command_corpus_maintain,
    command_corpus_restore, command_corpus_transfer;
command_function command_campaign_start, command_campaign_status, command_campaign_log,
    command_campaign_stop, command_campaign_resume, command_campaign_wait, command_campaign_work;
command_function command_completions, command_schema, command_manual;
