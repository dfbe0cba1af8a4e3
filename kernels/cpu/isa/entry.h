#pragma once

// A tier exports two symbols. The first installs its primitives and registers its kernels, except
// those of linear algebra, which the second registers.
#define TENON_TIER_ENTRY_OF(tier) tenon_register_##tier
#define TENON_TIER_ENTRY(tier) TENON_TIER_ENTRY_OF(tier)
#define TENON_LINALG_ENTRY_OF(tier) tenon_register_linalg_##tier
#define TENON_LINALG_ENTRY(tier) TENON_LINALG_ENTRY_OF(tier)

extern "C" {
void tenon_register_baseline();
void tenon_register_avx2();
void tenon_register_avx512();
void tenon_register_neon();
void tenon_register_linalg_baseline();
void tenon_register_linalg_avx2();
void tenon_register_linalg_avx512();
void tenon_register_linalg_neon();
}
