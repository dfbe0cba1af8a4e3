#include "fixtures.h"

namespace tenon::test {
namespace {

TEST(NumPy, ReadsACharacterCode) {
  EXPECT_SAME(load(data_path("type_code.npy")), literal({1.5, -2.0}, kDouble));
}

#ifdef TENON_TEST_LIBZIP

TEST(NumPy, ReadsEverySpellingOfADtype) {
  const TensorMap tensors = load_tensors(data_path("spellings.npz"));
  EXPECT_TRUE(tensors.contains("bool ?") && tensors.contains("float32 float32"));
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(toString(tensor.dtype()), name.substr(0, name.find(' '))) << name;
    EXPECT_TRUE(equal(tensor, counting({2, 3}, kLong).to(tensor.dtype()))) << name;
  }
}

TEST(NumPy, ListsAnArchiveWithEscapedFieldNamesAndOtherFiles) {
  const fs::path path = data_path("escaped.npz");
  const FileListing listing = list_tensors(path);
  EXPECT_EQ(get_names(listing.tensors), (Names{"notes.txt", "records", "w"}));
  EXPECT_EQ(listing.tensors.at("records").stored_dtype, "a structured array");
  EXPECT_SAME(load(path, {.names = {{"w"}}}), ones({2}));
  EXPECT_ERROR(load_tensors(path), R"("notes.txt" is not a .npy array)");
}

#endif

}  // namespace
}  // namespace tenon::test
