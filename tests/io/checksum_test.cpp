#include <algorithm>
#include <random>

#include "../../src/io/crc32.h"
#include "fixtures.h"

namespace tenon::test {
namespace {

/// The definition, a bit at a time.
std::uint32_t compute_reference_crc(std::string_view bytes) {
  std::uint32_t remainder = ~0U;
  for (const char byte : bytes) {
    remainder ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1U) ^ (remainder % 2 * 0xedb88320);
  }
  return ~remainder;
}

TEST(Crc32, EveryImplementationMatchesTheDefinition) {
  ASSERT_EQ(compute_reference_crc("123456789"), 0xcbf43926);
  std::string message(1500, '\0');
  std::ranges::generate(message, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  for (std::size_t length = 0; length < message.size(); ++length) {
    const std::string_view bytes = std::string_view(message).substr(1, length);
    const std::string_view head = bytes.substr(0, length / 3);
    const std::string_view tail = bytes.substr(head.size());
    const std::uint32_t expected = compute_reference_crc(bytes);
    for (const io::Crc32Function update : io::get_crc32_functions()) {
      ASSERT_EQ(update(0, bytes), expected) << length;
      ASSERT_EQ(update(update(0, head), tail), expected) << length;
      ASSERT_EQ(io::combine_crc32(update(0, head), update(0, tail), tail.size()), expected);
    }
  }
}

#ifdef TENON_TEST_LIBZIP

class Checksum : public FileTest {
 protected:
  /// Copies `source` with one bit flipped in the last byte of the first occurrence of `pattern`.
  const fs::path& write_flipped(const fs::path& source, std::string_view pattern) const {
    std::string bytes = contents(source);
    bytes.at(bytes.find(pattern) + pattern.size() - 1) ^= 0x40;
    return written(bytes);
  }
};

/// The float32 1, which `write_flipped` turns into infinity.
constexpr std::string_view kOneBytes("\0\0\x80\x3f", 4);

TEST_F(Checksum, DetectsAFlippedBitUnlessTheFileIsMapped) {
  const fs::path path = write_flipped(data_path("nested_enum.pt"), kOneBytes);
  EXPECT_ERROR(load(path), R"(the data of "w" is damaged: its CRC does not match)");
  EXPECT_EQ(load(path, {.memory_map = true})[0][0].item<double>(), kInf);
}

TEST_F(Checksum, DetectsAFlippedBitInThePickle) {
  EXPECT_ERROR(list_tensors(write_flipped(data_path("nested_enum.pt"), "mode")),
               "data.pkl is damaged: its CRC does not match");
}

TEST_F(Checksum, CoversAStorageThatIsReadInPart) {
  // The patterns end before, within and after the bytes of "words".
  using namespace std::string_view_literals;
  const LoadOptions options{.names = {{"words"}}};
  EXPECT_SAME(load(data_path("two_dtypes.pt"), options), literal({1, 2}, kUInt16));
  for (const std::string_view pattern : {"\t\t"sv, "\t\t\1\0\2"sv, "\t\t\1\0\2\0\7"sv})
    EXPECT_ERROR(load(write_flipped(data_path("two_dtypes.pt"), pattern), options), "CRC");
}

TEST_F(Checksum, IsNotRequired) { EXPECT_SAME(load(data_path("no_crc.pt")), make_weight()); }

TEST_F(Checksum, CombinesChunksOnAnyThreadCount) {
  const fs::path path = folder / "large.npz";
  const Tensor values = zeros({3'000'001});
  values[2'000'000] = 1;
  save_tensors(path, {{"a", zeros({5})}, {"b", values}});
  for (const int thread_count : {1, 3}) {
    const ThreadCount threads(thread_count);
    EXPECT_TRUE(equal(load_tensors(path).at("b"), values));
    EXPECT_ERROR(load_tensors(write_flipped(path, kOneBytes), {.memory_map = true}),
                 R"("b" is damaged)");
  }
}

#endif

}  // namespace
}  // namespace tenon::test
