#include "fixtures.h"

namespace tenon::test {
namespace {

std::string get_lookup_error(auto&& map, const std::string& name) {
  try {
    map.at(name);
  } catch (const std::out_of_range& error) {
    return error.what();
  }
  return "no error";
}

TEST(NameMap, NamesAMissingKeyAndTheNearestOnes) {
  const fs::path path = data_path("dtypes.safetensors");
  const std::string expected =
      R"(no tensor named "flaot16"; the nearest are "float16", "bfloat16", "float32")";
  EXPECT_EQ(get_lookup_error(load_tensors(path), "flaot16"), "at: there is " + expected);
  const FileListing listing = list_tensors(path);
  EXPECT_EQ(get_lookup_error(listing.tensors, "flaot16"), "at: there is " + expected);
  EXPECT_ERROR(load(path, {.names = {{"flaot16"}}}), expected);
  EXPECT_EQ(get_lookup_error(TensorMap(), "a\n"), R"(at: there is no tensor named "a\n")");
}

TEST(NameMap, PrefersANameThatDiffersByAPrefix) {
  const TensorMap tensors{{"a", {}}, {"b", {}}, {"c", {}}, {"module.encoder.w", {}}};
  EXPECT_TRUE(get_lookup_error(tensors, "w").ends_with(R"(are "module.encoder.w", "a", "b")"));
}

using TensorMapTest = FileTest;

TEST_F(TensorMapTest, IsInterchangeableWithStdMap) {
  using StdMap = std::map<std::string, Tensor>;
  const fs::path path = folder / "a.safetensors";
  StdMap plain{{"a", ones({1})}, {"b", zeros({1})}};
  save_tensors(path, plain);
  plain = load_tensors(path);
  TensorMap tensors = plain;
  tensors = {{"c", ones({1})}};
  tensors.merge(plain);
  std::erase_if(tensors, [](const auto& item) { return item.first == "b"; });
  tensors.at("a") = make_weight();
  const StdMap& base = tensors;
  EXPECT_EQ(get_names(base), (Names{"a", "c"}));
  save_tensors(path, TensorMap(base.begin(), base.end()));
  tensors = StdMap();
  std::swap(tensors, plain = load_tensors(path));
  EXPECT_SAME(tensors["a"], make_weight());
}

}  // namespace
}  // namespace tenon::test
