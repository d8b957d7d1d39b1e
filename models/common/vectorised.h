#pragma once

// Compiles a hot loop once for each vector width and picks at load time, so that one binary is fast
// on a new processor and still runs on an old one.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
#define LOCKSTEP_VECTORISED \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && __has_attribute(target_clones)
#define LOCKSTEP_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define LOCKSTEP_VECTORISED
#endif
