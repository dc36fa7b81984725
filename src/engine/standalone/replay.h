/* Runs the given files in this process, so that a debugger sees the crash. */
#pragma once

#include "engine/standalone/flags.h"

int replay_files(struct flags *flags);
