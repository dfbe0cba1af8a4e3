#pragma once

// Names the tier that this file's compiler flags allow. Tier code lives in
// `tenon::cpu::TENON_TIER`.
//
// A library build compiles each file under isa/ once per tier and defines TENON_TIER itself. Those
// files keep to internal linkage and constant initialisers, and use no containers or exceptions.

#ifdef __FAST_MATH__
#error "Tenon's kernels need IEEE arithmetic: compile them without -ffast-math"
#endif

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && \
    defined(__AVX512CD__) && defined(__AVX512VL__) && defined(__FMA__) && defined(__F16C__)
#define TENON_VECTOR_BYTES 64
#define TENON_TIER_OF_FLAGS avx512
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define TENON_VECTOR_BYTES 32
#define TENON_TIER_OF_FLAGS avx2
#elif defined(__SSE2__)
#define TENON_VECTOR_BYTES 16
#define TENON_TIER_OF_FLAGS baseline
#elif defined(__aarch64__)
#define TENON_VECTOR_BYTES 16
#define TENON_TIER_OF_FLAGS neon
#else
#error "Tenon has kernels for x86-64 and aarch64 only"
#endif

#ifndef TENON_TIER
#define TENON_TIER TENON_TIER_OF_FLAGS
#endif

#define TENON_INLINE [[gnu::always_inline]] inline
/// For a lambda in a hot loop, after its parameters.
#define TENON_LAMBDA __attribute__((always_inline))

/// Before a loop whose reads and writes never overlap.
#ifdef __clang__
#define TENON_INDEPENDENT_ITERATIONS
#else
#define TENON_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif
