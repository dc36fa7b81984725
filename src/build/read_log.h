/* The log that support/record_reads.c writes. It lies beside that library, under the library's name
 * with this suffix. A record is one byte of `enum read_use`, the program's name, a NUL, an absolute
 * path and a NUL. */
#pragma once

#define READ_LOG_SUFFIX ".log"

enum read_use {
    USE_READ = 'r',
    USE_TESTED = 't', /* it was there when a program asked */
    USE_ABSENT = 'a',
    USE_LISTED = 'l',
    USE_LOADED = 'o', /* as a program or a shared library */
    USE_STARTED = 's',
    USE_WRITTEN = 'w',
    USE_UNLOGGED = '?', /* a program that was started without the library */
};
