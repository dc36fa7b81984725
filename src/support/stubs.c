/* Empty callbacks, for the programs of a project's build that are instrumented but are no fuzzers.
 */
#define STUB(name)                                                                                 \
    __attribute__((weak)) void __sanitizer_cov_##name(void) {                                      \
    }

STUB(8bit_counters_init)
STUB(trace_pc)
STUB(trace_cmp1)
STUB(trace_cmp2)
STUB(trace_cmp4)
STUB(trace_cmp8)
STUB(trace_const_cmp1)
STUB(trace_const_cmp2)
STUB(trace_const_cmp4)
STUB(trace_const_cmp8)
STUB(trace_cmpf)
STUB(trace_cmpd)
STUB(trace_switch)
STUB(trace_div4)
STUB(trace_div8)
STUB(trace_gep)
