/* Standalone mode: a fuzz binary without the supervisor, with libFuzzer's flags and output. */
#pragma once

int standalone_main(int argc, char **argv);
