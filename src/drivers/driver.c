#include "drivers/driver.h"

const struct driver *driver_for(enum engine engine) {
    static const struct driver *const drivers[ENGINE_COUNT] = {
        [ENGINE_NATIVE] = &native_driver,   [ENGINE_LIBFUZZER] = &libfuzzer_driver,
        [ENGINE_AFL] = &afl_driver,         [ENGINE_HONGGFUZZ] = &honggfuzz_driver,
        [ENGINE_BLIND] = &blind_driver,     [ENGINE_GO] = &go_driver,
        [ENGINE_ATHERIS] = &atheris_driver, [ENGINE_MODEL] = &model_driver,
    };
    return drivers[engine];
}
