#include "coverage/listing.h"

#include "base/text.h"

#include <capstone/capstone.h>
#include <stdlib.h>

/* In Intel's syntax: "byte ptr [rip + 0x2f1a]", "0x401136", "eax, 0x401136". */
static uint64_t named_address(const cs_insn *decoded) {
    const char *relative = strstr(decoded->op_str, "[rip "),
               *number = strstr(decoded->op_str, "0x");
    if (relative) {
        uint64_t distance = strtoull(relative + strlen("[rip + "), NULL, 0);
        return decoded->address + decoded->size +
               (relative[strlen("[rip ")] == '-' ? -distance : distance);
    }
    const char *last = strstr(decoded->op_str, ", 0x");
    uint64_t value = number ? strtoull(number, NULL, 16) : 0,
             immediate = last ? strtoull(last + 2, NULL, 16) : 0;
    return immediate > value ? immediate : value;
}

static enum flow flow_of(const cs_insn *decoded) {
    if (decoded->id == X86_INS_JMP)
        return text_starts(decoded->op_str, "0x") ? FLOW_JUMP : FLOW_END;
    if (decoded->id == X86_INS_RET || text_starts(decoded->mnemonic, "ud2") ||
        decoded->id == X86_INS_INT3)
        return FLOW_END;
    return decoded->mnemonic[0] == 'j' ? FLOW_BRANCH : FLOW_ON;
}

/* The bit of the 64-bit register whose name `text` starts with, or 0. */
static unsigned register_bit(const char *text) {
    static const char *const names[] = {"rip", "rsp", "rbp", "rax", "rbx", "rcx",
                                        "rdx", "rsi", "rdi", "r8",  "r9",  "r10",
                                        "r11", "r12", "r13", "r14", "r15"};
    for (size_t i = 0; *text == 'r' && i < LENGTH(names); i++)
        if (text_starts(text, names[i]))
            return 1U << i;
    return 0;
}

/* `*fixed` has a bit for each register that was last given a fixed address or one on the stack. */
static bool follows_pointer(const cs_insn *decoded, unsigned *fixed) {
    const unsigned always = register_bit("rip") | register_bit("rsp") | register_bit("rbp");
    const char *operand = strchr(decoded->op_str, '['), *source = strstr(decoded->op_str, ", ");
    unsigned base = operand ? register_bit(operand + 1) : 0,
             written = register_bit(decoded->op_str);
    bool is_lea = decoded->id == X86_INS_LEA;
    bool follows = base && !(base & (*fixed | always)) && !is_lea && decoded->id != X86_INS_NOP &&
                   !strchr(decoded->op_str, ':') &&
                   !(strchr(operand, '*') && !strstr(operand, " + r"));
    if (source && (is_lea || decoded->id == X86_INS_MOV)) {
        unsigned from = operand ? base : register_bit(source + 2);
        bool is_fixed = operand && !is_lea ? !from || from == register_bit("rip")
                                           : !from || from & (*fixed | always);
        *fixed = is_fixed ? *fixed | written : *fixed & ~written;
    }
    return follows;
}

/* A byte that the library does not know is stepped over; the code soon falls into step again. */
struct listing listing_decode(struct arena *arena, struct bytes code, uint64_t address) {
    const uint8_t *at = (const uint8_t *)code.data;
    struct listing listing = {0};
    unsigned fixed = 0;
    static csh decoder; /* opening one builds its tables anew */
    if (!decoder && cs_open(CS_ARCH_X86, CS_MODE_64, &decoder) != CS_ERR_OK)
        return listing;
    cs_insn *decoded = cs_malloc(decoder);
    while (code.size) {
        if (cs_disasm_iter(decoder, &at, &code.size, &address, decoded))
            *LIST_PUSH(arena, &listing) =
                (struct instruction){decoded->address, named_address(decoded), flow_of(decoded),
                                     decoded->id == X86_INS_CALL || decoded->mnemonic[0] == 'j',
                                     follows_pointer(decoded, &fixed)};
        else
            at++, address++, code.size--;
    }
    cs_free(decoded, 1);
    return listing;
}

static int by_address(const void *left, const void *right) {
    const struct instruction *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

struct instruction *listing_target(struct listing listing, const struct instruction *jump) {
    if (jump->flow != FLOW_BRANCH && jump->flow != FLOW_JUMP)
        return NULL;
    return bsearch(&(struct instruction){.address = jump->operand}, listing.items, listing.count,
                   sizeof *jump, by_address);
}
