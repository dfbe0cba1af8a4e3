// Files of several tensors, and what holds for every format.

#include <sys/resource.h>

#include <csignal>

#include "support/checks.h"
#include "support/files.h"

namespace tenon::test {
namespace {

#ifdef TENON_TEST_LIBZIP
constexpr bool kHasZip = true;
#else
constexpr bool kHasZip = false;
#endif

class Files : public FileTest {
 protected:
  TensorMap load_header(const std::string& header, const std::string& data,
                        const LoadOptions& options = {}) const {
    const std::uint64_t length = header.size();
    return load_tensors(
        written(std::string(reinterpret_cast<const char*>(&length), 8) + header + data), options);
  }
  std::vector<fs::path> saved_paths() const {
    std::vector<fs::path> paths{folder / "saved.safetensors"};
    if (kHasZip) paths.push_back(folder / "saved.npz");
    return paths;
  }
};

Tensor parts_of(const Tensor& tensor) {
  return tensor.is_complex() ? view_as_real(tensor) : tensor;
}

void expect_every_dtype(const std::string& name, std::size_t count) {
  for (const bool memory_map : {false, true}) {
    const TensorMap tensors = load_tensors(data_path(name), {.memory_map = memory_map});
    EXPECT_EQ(tensors.size(), count) << name;
    for (const auto& [dtype, tensor] : tensors) {
      EXPECT_EQ(toString(tensor.dtype()), dtype);
      EXPECT_SAME(parts_of(tensor), parts_of(counting({2, 3}, kLong).to(tensor.dtype()))) << name;
    }
  }
}

TEST_F(Files, ReadsSafetensors) {
  expect_every_dtype("dtypes.safetensors", 14);
  EXPECT_EQ(list_tensors(data_path("dtypes.safetensors")).metadata, (Metadata{{"format", "pt"}}));
  const fs::path mixed = data_path("float8.safetensors");
  EXPECT_ERROR(load_tensors(mixed), R"(the dtype of "eights" is "F8_E4M3")");
  EXPECT_EQ(list_tensors(mixed).tensors.at("eights").sizes, Sizes{2});
  EXPECT_SAME(load(mixed, {.names = {{"ones"}}}), ones({2}));
  EXPECT_ERROR(load(mixed), "it has 2 tensors, not one");
  EXPECT_ERROR(load(mixed, {.names = {{"twos"}}}), R"(no tensor named "twos")");
}

TEST_F(Files, ChecksASafetensorsHeader) {
  const auto record = [](const char* name, const char* dtype, int first, int last) {
    return (std::ostringstream() << '"' << name << R"(":{"dtype":")" << dtype
                                 << R"(","shape":[],"data_offsets":[)" << first << ',' << last
                                 << "]}")
        .str();
  };
  const std::string a = '{' + record("a", "U8", 0, 1) + ',';
  for (const std::string padding : {"", " "}) {
    const TensorMap unaligned = load_header(
        (a + record("b", "I16", 1, 3)).append("}").append(padding), "\7\2\1", {.memory_map = true});
    EXPECT_SAME(unaligned.at("b"), literal(258, kShort));
  }
  EXPECT_ERROR(load_header(a + record("b", "U8", 2, 3) + '}', "123"), "a hole");
  EXPECT_ERROR(load_header(a + record("b", "U8", 0, 1) + '}', "1"), "overlaps");
  EXPECT_ERROR(load_header(a + record("a", "U8", 1, 2) + '}', "12"), R"(the name "a" twice)");
  EXPECT_ERROR(load_header(a + record("b", "U8", 1, 2) + '}', "123"), "1 bytes follow");
  EXPECT_ERROR(load_header(a + record("b", "I16", 1, 2) + '}', "12"), "its data has 1 bytes");
  EXPECT_ERROR(load_header(a + record("b", "U8", -1, 2) + '}', "12"), "not negative");
  EXPECT_ERROR(load_header(R"({"a":{"x":)" + std::string(100, '['), ""), "more than 64 deep");
  EXPECT_ERROR(load(written(std::string("\0\0\0\x7f\0\0\0\0{", 9))), "limit of 100 MB");
}

TEST_F(Files, FollowsAnIndexOnlyWithinItsFolder) {
  EXPECT_SAME(load(data_path("shards.index.json"), {.names = {{"a"}}}), ones({2}));
  EXPECT_ERROR(load(written(R"({"weight_map":{"a":"x/../../y"}})")),
               "not within the index's folder");
  EXPECT_ERROR(load(written(R"({"weight_map":{"a":"gone"}})")),
               R"(the shard "gone": No such file)");
  EXPECT_ERROR(load(written(R"({"weight_map":{"a":"tensor.npy"}})")), "another index");
  EXPECT_ERROR(load(written(R"({"model_type":"gpt2"})")), "not a checkpoint's index");
  EXPECT_ERROR(load(written("version https://git-lfs.github.com/spec/v1\n")), "Git LFS");
}

TEST_F(Files, RoundTripsAnyLayoutAndName) {
  const TensorMap tensors{{"", counting({}, kHalf)},
                          {"quote\"/\\ é\n", counting({3, 5}, kByte).t()},
                          {"__MACOSX/a", ones({1})},
                          {"empty", empty({0, 2}, kDouble)},
                          {"large", counting({3, 400001}, kInt).slice(1, {}, {}, -1)},
                          {"flags", counting({3}, kBool)}};
  for (const fs::path& path : saved_paths()) {
    save_tensors(path, tensors, {.compress = path.extension() == ".npz"});
    const TensorMap loaded = load_tensors(path);
    EXPECT_EQ(loaded.size(), tensors.size());
    for (const auto& [name, tensor] : tensors) EXPECT_SAME(loaded.at(name), tensor);
    save_tensors(path, {});
    EXPECT_TRUE(load_tensors(path).empty());
    save(path, ones({2}));
    EXPECT_SAME(load(path), ones({2}));
    EXPECT_ERROR(save_tensors(path, {{"\xff", ones({1})}}), "UTF-8");
    EXPECT_ERROR(save_tensors(path, {{"a", Tensor()}}), R"("a" is undefined)");
  }
}

TEST_F(Files, SafetensorsDependsOnTheValuesAlone) {
  const fs::path path = folder / "a.safetensors";
  const Metadata metadata{{"k\"", "v\n"}};
  save_tensors(path, {{"x", counting({2, 3})}}, {metadata});
  const std::string first = contents(path);
  save_tensors(path, {{"x", counting({2, 3}).t().contiguous().t()}}, {metadata});
  EXPECT_EQ(contents(path), first);
  EXPECT_EQ(list_tensors(path).metadata, metadata);
  EXPECT_ERROR(save_tensors(path, {{"__metadata__", ones({1})}}), "reserves");
  EXPECT_ERROR(save(path, ones({1}, kComplexDouble)), "cannot hold complex128");
  EXPECT_ERROR(save_tensors(folder / "a.bin", {}), "must end in");
  EXPECT_ERROR(save(folder / "a.pt", ones({1})), "only reads");
}

TEST_F(Files, AMappedTensorOutlivesTheFileAndLeavesItAlone) {
  for (const fs::path& path : {file, folder / "a.safetensors"}) {
    save(path, ones({5000}));
    const Tensor mapped = load(path, {.memory_map = true});
    EXPECT_FALSE(mapped.storage().resizable());
    mapped[0] = 7;
    EXPECT_SAME(load(path), ones({5000}));
    save(path, zeros({1}));
    EXPECT_EQ(mapped.sum().item<int>(), 5006);
  }
}

TEST_F(Files, AFailedSaveLeavesTheOldFileWhole) {
  std::vector<fs::path> paths = saved_paths();
  paths.push_back(file);
  for (const fs::path& path : paths) {
    save(path, counting({4}));
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{4096, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const auto failed = fails_with([&] { save(path, zeros({100000})); }, "File too large");
    setrlimit(RLIMIT_FSIZE, &before);
    static_cast<void>(std::signal(SIGXFSZ, handler));
    EXPECT_TRUE(failed);
    EXPECT_SAME(load(path), counting({4}));
  }
  EXPECT_EQ(files_in_folder(), std::ssize(paths));
}

TEST_F(Files, EveryTruncationIsAnErrorAndNoChangedByteCrashes) {
  for (const std::string name : {"float32.npy", "shard1.safetensors", "shards.index.json",
                                 "small.npz", "tensor.pt", "legacy_module.pt"}) {
    const std::string whole = contents(data_path(name));
    for (std::size_t length = 0; length < whole.size(); ++length) {
      EXPECT_ERROR(load(written(whole.substr(0, length))), "tensor.npy: ") << name << length;
      for (const char replacement : {'\0', '9', '\'', '\xff'}) {
        std::string damaged = whole;
        damaged[length] = replacement;
        try {
          EXPECT_LE(load(written(damaged)).storage().nbytes(), whole.size());
        } catch (const Error& error) {
          EXPECT_TRUE(std::string(error.what()).contains("tensor.npy: "));
        }
      }
    }
  }
}

#ifdef TENON_TEST_LIBZIP

TEST_F(Files, ReadsNpz) {
  expect_every_dtype("dtypes.npz", 14);
  expect_every_dtype("deflated.npz", 14);
  const fs::path mixed = data_path("mixed.npz");
  for (const auto& [name, tensor] : load_tensors(mixed, {.names = {{"a/é", "swapped"}}}))
    EXPECT_SAME(tensor, counting({2, 3}, kDouble)) << name;
  EXPECT_EQ(list_tensors(mixed).tensors.at("arr_0").stored_dtype, "a structured array");
  EXPECT_ERROR(load(mixed, {.names = {{"text"}}}), "(strings)");
  EXPECT_ERROR(save(folder / "a.npz", ones({1}, kBFloat16)), "cannot hold bfloat16");

  std::string damaged = contents(data_path("small.npz"));
  damaged[damaged.find('\n') + 9] ^= 1;
  EXPECT_ERROR(load(written(damaged)), "CRC");
}

TEST_F(Files, ReadsPyTorchTensorsAndShards) {
  expect_every_dtype("dtypes.pt", 15);
  EXPECT_SAME(load(data_path("tensor.pt")), counting({2, 3}));
  EXPECT_SAME(load(data_path("deflated.pt")), counting({2, 3}));
  EXPECT_SAME(load_tensors(data_path("shards.index.json")).at("b"), zeros({3}));
}

TEST_F(Files, ReadsATrainingCheckpoint) {
  const Tensor grid = counting({2, 3});
  for (const char* name : {"checkpoint.pt", "protocol5.pt"}) {
    const TensorMap tensors = load_tensors(data_path(name));
    EXPECT_EQ(tensors.size(), 28U);
    EXPECT_SAME(tensors.at("model.0.weight"), grid);
    EXPECT_SAME(tensors.at("model.1.num_batches_tracked"), literal(1));
    EXPECT_SAME(tensors.at("optimizer.state.3.step"), literal(1.0));
    EXPECT_SAME(tensors.at("parameter"), grid);
    EXPECT_SAME(tensors.at("other.5"), ones({2}, kDouble));
    EXPECT_SAME(tensors.at("marked"), ones({1}));
    EXPECT_SAME(tensors.at("marked.extra"), zeros({1}));
    EXPECT_SAME(imag(tensors.at("conjugate")), literal({-2.0}));
    EXPECT_SAME(tensors.at("views.0"), grid.t());
    EXPECT_SAME(tensors.at("views.1.0"), grid[1]);
    EXPECT_SAME(tensors.at("views.1.1"), empty({0, 3}));
    EXPECT_SAME(tensors.at("views.2"), ones({2}));
    EXPECT_TRUE(tensors.at("views.0").is_alias_of(tensors.at("views.2")));
    const Tensor row = load(data_path(name), {.names = {{"views.1.0"}}});
    EXPECT_SAME(row, grid[1]);
    EXPECT_EQ(row.storage().nbytes(), row.nbytes());
    const TensorMap apart = load_tensors(data_path(name), {.names = {{"views.1.0", "views.2"}}});
    EXPECT_EQ(apart.at("views.2").storage().nbytes(), sizeof(float));
  }
}

#else

TEST_F(Files, SaysThatItNeedsLibzip) { EXPECT_ERROR(load(data_path("tensor.pt")), "needs libzip"); }

#endif

}  // namespace
}  // namespace tenon::test
