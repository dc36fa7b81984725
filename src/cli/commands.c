#include "cli/cli.h"

#define ANY SIZE_MAX

const struct subcommand commands[] = {
    {"run", "[TARGET... | SOURCE...]", "the gate: build, replay, fuzz, triage, and give a verdict",
     "--time --build-time --jobs --seed --runs --engine --compiler --shard --fail-fast --stats --dry-run", 0, ANY, command_run},
    {"replay", "[TARGET...]", "the regression gate: run the committed seeds, without fuzzing",
     "--time --build-time --jobs --compiler --shard --fail-fast --dry-run", 0, ANY, command_replay},
    {"build", "[TARGET...]", "build only", "--build-time --jobs --compiler --shard", 0, ANY, command_build},
    {"probe", "TARGET FILE...", "run given inputs: clean, finding, or did not run", "--time --build-time --compiler", 2, ANY, command_probe},
    {"list", "", "list the targets", "--kind --tag --posture", 0, 0, command_list},
    {"check", "[TARGET...]", "check the catalogue, dictionaries and seeds, without running a target", "", 0, ANY, command_check},
    {"doctor", "", "say which compilers and sanitizers work here", "--compiler", 0, 0, command_doctor},
    {"report", "[RUN]", "print the receipt of a run, by default the last", "--format --output", 0, 1, command_report},
    {"findings list", "", "list the findings", "--status --target", 0, 0, command_findings_list},
    {"findings show", "ID", "show a finding: source, stacks, input and advice", "", 1, 1, command_findings_show},
    {"findings minimize", "ID", "make a finding's input smaller", "--time --build-time --compiler", 1, 1, command_findings_minimize},
    {"findings promote", "ID...", "make a finding's input a seed, as a regression test", "", 1, ANY, command_findings_promote},
    {"findings accept", "ID...", "let a real defect pass the gate for now", "--reason --until", 1, ANY, command_findings_accept},
    {"findings reject", "ID...", "record a fault of the harness or the environment", "--reason --until", 1, ANY, command_findings_reject},
    {"findings bundle", "ID", "write a report that reproduces without fuzzgate", "--output --compiler", 1, 1, command_findings_bundle},
    {"findings bisect", "ID", "find the first commit that has a finding", "--good --bad --compiler", 1, 1, command_findings_bisect},
    {"corpus add", "TARGET PATH...", "add files, folders and archives to a corpus", "--raw", 2, ANY, command_corpus_add},
    {"corpus minimize", "[TARGET...]", "remove the files that add no coverage", "--time --build-time --compiler", 0, ANY, command_corpus_minimize},
    {"corpus prune", "[TARGET...]", "remove files until a corpus is within limits",
     "--max-size --max-count --max-age --time --build-time --compiler", 0, ANY, command_corpus_prune},
    {"corpus export", "TARGET [PATH]", "write a corpus to a folder or an archive", "--output", 1, 2, command_corpus_export},
    {0},
};
