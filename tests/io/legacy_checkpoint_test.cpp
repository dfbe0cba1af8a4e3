// The format before PyTorch 1.6. It needs no libzip, so the tests of the pickle's limits use it
// too.

#include "fixtures.h"

namespace tenon::test {
namespace {

using namespace std::string_literals;

class LegacyCheckpoint : public FileTest {
 protected:
  /// The magic number, the version 1001 and an empty dict.
  const std::string header =
      "\x80\2\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\2M\xe9\3.\x80\2}.";
  /// Pushes a storage of bytes with the key "0" and the length 1.
  const std::string storage = "(U\7storagectorch\nByteStorage\nU\0010U\3cpuK\1NtQ";

  /// Writes a file whose object is made by `opcodes`, and whose one storage is the byte 7.
  const fs::path& write_checkpoint(const std::string& opcodes, char length_high_byte = 0) const {
    return written(header + opcodes + ".]U\0010a.\1\0\0\0\0\0\0"s + length_high_byte + '\7');
  }
};

TEST_F(LegacyCheckpoint, LoadsTensorsThatShareAStorage) {
  for (const bool memory_map : {false, true}) {
    const TensorMap tensors = load_tensors(data_path("legacy.pt"), {.memory_map = memory_map});
    EXPECT_SAME(tensors.at("w"), make_weight());
    EXPECT_SAME(tensors.at("column"), literal({2.0, 5.0}));
    EXPECT_TRUE(tensors.at("column").is_alias_of(tensors.at("w")));
  }
}

TEST_F(LegacyCheckpoint, LoadsEveryDtype) {
  const TensorMap tensors = load_tensors(data_path("legacy_dtypes.pt"));
  EXPECT_EQ(tensors.size(), kNumDtypes);
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(toString(tensor.dtype()), name);
    EXPECT_TRUE(equal(tensor, counting({2, 3}, kLong).to(tensor.dtype()))) << name;
  }
}

TEST_F(LegacyCheckpoint, LoadsWhatPython2Wrote) {
  const TensorMap tensors = load_tensors(data_path("legacy_python2.pt"));
  for (const char* name : {"w", "parameter", "set"}) EXPECT_SAME(tensors.at(name), make_weight());
  EXPECT_SAME(tensors.at("tail"), literal({5.0, 6.0}));
  // A 64-bit `int` as a key, and an instance of an old-style class as its value.
  const fs::path path = write_checkpoint("}I8589934592\n(cm\nOld\no}U\1x" + storage + "sbs");
  EXPECT_SAME(load_tensors(path).at("8589934592.x"), literal({7}, kByte));
}

TEST_F(LegacyCheckpoint, LoadsAPickledModule) {
  EXPECT_SAME(load_tensors(data_path("legacy_module.pt")).at("0.weight"), make_weight());
}

TEST_F(LegacyCheckpoint, ReadsAPickleOfManyBuffersWithMoreFloatsThanTheObjectLimit) {
  std::string batch = "(";
  for (int i = 0; i < 1024; ++i) batch += "G12345678";
  std::string opcodes = "]";
  for (int i = 0; i < 4100; ++i) opcodes.append(batch).push_back('e');
  EXPECT_SAME(load(write_checkpoint(opcodes + storage + '\x86')), literal({7}, kByte));
}

TEST_F(LegacyCheckpoint, EnforcesTheLimits) {
  EXPECT_SAME(load(write_checkpoint(storage + std::string(64, '\x85'))), literal({7}, kByte));
  EXPECT_ERROR(load(write_checkpoint(storage + std::string(65, '\x85'))), "more than 64 deep");
  EXPECT_ERROR(load(write_checkpoint(storage, '\x7f')), R"(cut short, within the storage "0")");
  EXPECT_ERROR(load(write_checkpoint("N")), R"(the storage "0" is not in the pickle)");
  EXPECT_ERROR(load(write_checkpoint("B\xff\xff\xff\x7f")), "cut short");
  fs::resize_file(written(header + "B\xff\xff\xff\x07"), 200'000'000);
  EXPECT_ERROR(load(file), "limit of 100 MB");
}

TEST_F(LegacyCheckpoint, RefusesATensorThatItCannotDecode) {
  const fs::path path =
      write_checkpoint("}U\1actorch._utils\n_rebuild_other\n" + storage + "\x85Rs");
  EXPECT_ERROR(load_tensors(path), R"("a" is a tensor made by "torch._utils._rebuild_other")");
  EXPECT_EQ(list_tensors(path).tensors.at("a").dtype, ScalarType::Undefined);
}

TEST_F(LegacyCheckpoint, NamesTheFormatsThatPyTorchCannotLoadSafely) {
  EXPECT_ERROR(load(written("\x80\2}U\1aK\1s.")), "a bare pickle");
  EXPECT_ERROR(load(written(std::string(512, '\0').replace(257, 5, "ustar"))), "a tar archive");
}

}  // namespace
}  // namespace tenon::test
