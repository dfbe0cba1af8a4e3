#pragma once

// The products and contractions that every program times, with sizes drawn from the seed.

#include <map>
#include <sstream>

#include "harness.h"

namespace bench {

struct ProductShape {
  ProductShape(const std::string& label, const char* type, std::int64_t rows, std::int64_t cols,
               std::int64_t depth, const std::string& layouts = "nn")
      : name("products/" + label + "_" + layouts + "_" + type),
        dtype(type),
        m(drawn(rows)),
        n(drawn(cols)),
        k(drawn(depth)),
        transposes_a(layouts[0] == 't'),
        transposes_b(layouts[1] == 't') {}

  /// A negative size is exact. The others become odd ones nearby.
  static std::int64_t drawn(std::int64_t size) { return size < 0 ? -size : product_side(size); }

  std::string name;
  std::string dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  bool transposes_a;
  bool transposes_b;
};

inline std::vector<ProductShape> product_shapes() {
  std::vector<ProductShape> all;
  for (const char* dtype : {"f32", "f64"}) {
    for (const char* layouts : {"nn", "nt", "tn", "tt"})
      all.emplace_back("large", dtype, 1024, 1024, 1024, layouts);
    all.emplace_back("power_of_two", dtype, -2048, -1024, -1024);
    all.emplace_back("middle", dtype, 256, 256, 256);
    all.emplace_back("modest", dtype, 96, 96, 96);
    all.emplace_back("modest", dtype, 96, 96, 96, "nt");
    all.emplace_back("few_rows", dtype, -16, 2048, 768);
    all.emplace_back("few_rows", dtype, -16, 2048, 768, "nt");
    all.emplace_back("few_columns", dtype, 20000, -12, 128);
    all.emplace_back("shallow", dtype, 1024, 1024, -8);
    all.emplace_back("deep", dtype, -48, -48, 50000, "tn");
    all.emplace_back("matvec", dtype, 4096, -1, 4096);
    all.emplace_back("vecmat", dtype, -1, 4096, 4096);
    all.emplace_back("matvec_cached", dtype, 256, -1, 256);
  }
  for (const char* dtype : {"c64", "c128"}) {
    all.emplace_back("large", dtype, 768, 768, 768);
    all.emplace_back("large", dtype, 768, 768, 768, "tt");
    all.emplace_back("modest", dtype, 96, 96, 96);
    all.emplace_back("gate", dtype, -4, -262144, -4);
    all.emplace_back("matvec", dtype, 2048, -1, 2048);
  }
  // libtorch takes seconds over a larger half product.
  all.emplace_back("large", "f16", 512, 512, 512);
  all.emplace_back("large", "f16", 512, 512, 512, "nt");
  all.emplace_back("matvec", "f16", 4096, -1, 4096);
  all.emplace_back("large", "bf16", 1024, 1024, 1024);
  all.emplace_back("large", "bf16", 1024, 1024, 1024, "nt");
  all.emplace_back("middle", "bf16", 256, 256, 256);
  all.emplace_back("middle", "i32", 256, 256, 256);
  all.emplace_back("middle", "i64", 256, 256, 256);
  all.emplace_back("middle", "u8", 256, 256, 256);
  return all;
}

/// Two operands, with a letter per dim. Letters in both are contracted.
struct Contraction {
  /// `letter_sizes` is as in "ab:64 c:2": sizes over 16 become odd ones nearby, unless `exact`.
  Contraction(const std::string& label, std::string first, std::string second,
              const std::string& letter_sizes, bool exact = false)
      : name(label), a(std::move(first)), b(std::move(second)) {
    std::istringstream words(letter_sizes);
    for (std::string word; words >> word;) {
      const std::int64_t size = std::stoll(word.substr(word.find(':') + 1));
      for (const char letter : word.substr(0, word.find(':')))
        sizes[letter] = exact || size <= 16 ? size : product_side(size);
    }
    for (std::size_t d = 0; d < a.size(); ++d) {
      if (!b.contains(a[d])) continue;
      dims_a.push_back(static_cast<std::int64_t>(d));
      dims_b.push_back(static_cast<std::int64_t>(b.find(a[d])));
    }
    for (const char letter : a + b) {
      if (!a.contains(letter) || !b.contains(letter)) result += letter;
    }
  }

  std::vector<std::int64_t> sizes_of(const std::string& letters) const {
    std::vector<std::int64_t> found;
    for (const char letter : letters) found.push_back(sizes.at(letter));
    return found;
  }

  std::string name;
  std::string a;
  std::string b;
  std::string result;
  std::map<char, std::int64_t> sizes;
  std::vector<std::int64_t> dims_a;
  std::vector<std::int64_t> dims_b;
};

inline std::vector<Contraction> contractions() {
  return {
      {"mps_left", "ab", "bsc", "abc:128 s:2"},
      {"mps_right", "asb", "bc", "abc:128 s:4"},
      {"mps_two_sites", "asb", "btc", "abc:64 st:2"},
      {"mps_overlap", "asb", "asc", "abc:128 s:2"},
      {"mps_small", "asb", "asc", "abc:12 s:2"},
      {"dmrg_environment", "awb", "bsc", "abc:96 w:5 s:2"},
      {"dmrg_operator", "awsc", "wvts", "ac:128 wv:5 st:2"},
      {"dmrg_close", "acvt", "atd", "acd:96 v:5 t:2"},
      {"peps_row", "abcd", "cefg", "abcdefg:8"},
      {"trg_plaquette", "abcd", "bedf", "abcdef:20"},
      {"ccsd_ladder", "ijcd", "abcd", "ij:8 abcd:32"},
      {"ccsd_hole_ladder", "klij", "klab", "ijkl:10 ab:48"},
      {"ccsd_ring", "ikac", "kbcj", "ijk:10 abc:40"},
      {"ccsd_singles", "kc", "ikac", "ik:12 ac:96"},
      {"ccsd_fock", "ijac", "bc", "ij:12 abc:64"},
      {"ccsd_density", "ijac", "ijbc", "ij:12 abc:64"},
      {"ao_to_mo", "pqrs", "qj", "pqrsj:32"},
      {"mode_first", "ijk", "ir", "ijk:128 r:16"},
      {"mode_middle", "ijk", "jr", "ijk:128 r:16"},
      {"mode_last", "ijk", "kr", "ijk:128 r:16"},
      {"mode_vector", "ijk", "j", "ijk:192"},
      {"mode_gram", "ijk", "ilk", "ik:160 jl:32"},
      {"attention_project", "btd", "dhe", "b:4 t:128 d:256 h:4 e:64"},
      {"attention_output", "bhte", "hed", "b:4 t:128 d:256 h:4 e:64"},
      {"attention_scores", "the", "she", "ts:192 h:4 e:32"},
      {"attention_gradient", "btd", "bthe", "b:4 t:128 d:128 h:4 e:32"},
      {"gate_first", "pq", "qb", "pq:2 b:524288", true},
      {"gate_middle", "pq", "aqb", "pq:2 a:512 b:1024", true},
      {"gate_late", "pq", "aqb", "pq:2 a:131072 b:4", true},
      {"gate_last", "pq", "aq", "pq:2 a:524288", true},
      {"gate_neighbours", "prqs", "aqsb", "pqrs:2 a:256 b:1024", true},
      {"gate_distant", "prqs", "aqbsc", "pqrs:2 a:32 b:64 c:128", true},
  };
}

}  // namespace bench
