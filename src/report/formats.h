/* A receipt in the formats that other programs read. Each writes all of its file. */
#ifndef FUZZGATE_REPORT_FORMATS_H
#define FUZZGATE_REPORT_FORMATS_H

#include "base/json.h"

/* `history`, in the receipt, gives the trend. Sources are read from the working directory. */
void html_write(struct buffer *out, const json_t *receipt);
void junit_write(struct buffer *out, const json_t *receipt);
void sarif_write(struct buffer *out, const json_t *receipt);
void markdown_write(struct buffer *out, const json_t *receipt);
/* Leaves out whole parts, and says so, until it fits. */
void markdown_write_within(struct buffer *out, const json_t *receipt, size_t most);

#endif
