// PyTorch's and libtorch's zip format.

#include "fixtures.h"

namespace tenon::test {
namespace {

using Descriptions = std::map<std::string, std::string>;

TEST(Checkpoint, SkipsAndListsObjectsWithoutTensors) {
  const Descriptions expected[] = {
      {{"mode", "object"}}, {{"options", "__main__.Keywords"}}, {{"trap", "posix.getcwd"}}};
  for (int index = 0; const char* name : {"nested_enum.pt", "keyword_object.pt", "command.pt"}) {
    EXPECT_EQ(get_names(load_tensors(data_path(name))), Names{"w"});
    EXPECT_EQ(list_skipped_values(data_path(name)), expected[index++]);
  }
  EXPECT_SAME(load(data_path("nested_enum.pt")), make_weight());
  EXPECT_SAME(load(data_path("keyword_object.pt")), make_weight());
  const Descriptions skipped = list_skipped_values(data_path("checkpoint.pt"));
  EXPECT_EQ(skipped.at("other.2"), "bytes");
  EXPECT_EQ(skipped.at("options"), "argparse.Namespace");
}

TEST(Checkpoint, LoadsTensorsInsideAnyObject) {
  const TensorMap tensors = load_tensors(data_path("objects.pt"));
  EXPECT_EQ(get_names(tensors),
            (Names{"attributes.inner.w", "counter.w", "cycle.w", "defaults.w", "deque.0",
                   "keys.0.5", "keys.4.key", "keys.4.value", "keys.None", "keys.a.1",
                   "keys.torch.int8", "keywords.value", "namespace.mean", "pair.0", "set.0",
                   "slots.mean", "subclass", "unreferenced.0"}));
  for (const auto& [name, tensor] : tensors) EXPECT_SAME(tensor, make_weight()) << name;
  EXPECT_EQ(list_skipped_values(data_path("objects.pt")).at("namespace.rate"), "float");
}

TEST(Checkpoint, NamesAPickledModuleAsItsStateDict) {
  const TensorMap tensors = load_tensors(data_path("module.pt"));
  EXPECT_EQ(get_names(tensors), (Names{"0.bias", "0.weight", "1.bias", "1.num_batches_tracked",
                                       "1.running_mean", "1.running_var", "1.weight"}));
  EXPECT_SAME(tensors.at("0.weight"), counting({2, 3}));
}

TEST(Checkpoint, NumbersTensorsThatHaveTheSameName) {
  const TensorMap tensors = load_tensors(data_path("ambiguous.pt"));
  EXPECT_EQ(get_names(tensors), (Names{"a.b#1", "a.b#2"}));
  EXPECT_SAME(tensors.at("a.b#1"), counting({2, 3}));
  EXPECT_SAME(tensors.at("a.b#2"), -counting({2, 3}));
}

TEST(Checkpoint, BoundsTheWorkOnSharedContainers) {
  EXPECT_ERROR(load_tensors(data_path("repeats.pt")), "too many times");
}

TEST(Checkpoint, LoadsANumPyArrayBesideATensor) {
  const TensorMap tensors = load_tensors(data_path("numpy_array.pt"));
  EXPECT_SAME(tensors.at("w"), make_weight());
  EXPECT_SAME(tensors.at("mean"), literal({0.5, 0.25}));
}

TEST(Checkpoint, LoadsNumPyArraysOfEveryLayoutAndProtocol) {
  for (const char* name : {"arrays2.pt", "arrays3.pt", "arrays5.pt"}) {
    SCOPED_TRACE(name);
    const fs::path path = data_path(name);
    const Names cubes{"fortran", "permuted", "big_endian", "ragged.0"};
    for (const std::string& cube : cubes)
      EXPECT_SAME(load(path, {.names = {{cube}}}), counting({2, 3, 4}, kDouble)) << cube;
    EXPECT_SAME(load(path, {.names = {{"bytes"}}}), arange(256).to(kByte));
    EXPECT_SAME(load(path, {.names = {{"empty"}}}), empty({0, 3}));

    const TensorMap flags = load_tensors(path, {.names = Names{"flags.0", "flags.1"}});
    flags.at("flags.0").zero_();
    EXPECT_SAME(flags.at("flags.1"), literal(true));

    EXPECT_EQ(get_names(list_skipped_values(path)), (Names{"labels", "ragged.1"}));
    EXPECT_ERROR(load_tensors(path), R"(the dtype of "dates" is "<M8" (dates or durations))");
    EXPECT_ERROR(load(path, {.names = {{"masked"}}}), "is a masked NumPy array");
  }
}

TEST(Checkpoint, SharesOneStorageBetweenDtypes) {
  for (const bool memory_map : {false, true}) {
    const TensorMap tensors = load_tensors(data_path("two_dtypes.pt"), {.memory_map = memory_map});
    EXPECT_SAME(tensors.at("words"), literal({1, 2}, kUInt16));
    EXPECT_SAME(tensors.at("bytes"), literal({9, 1, 0, 2, 0, 7}, kByte));
    tensors.at("bytes")[2] = 1;
    EXPECT_SAME(tensors.at("words"), literal({257, 2}, kUInt16));
  }
}

TEST(Checkpoint, LoadsTensorsSavedFromXla) {
  for (const char* name : {"w", "old"}) {
    EXPECT_SAME(load_tensors(data_path("xla.pt")).at(name), make_weight(kBFloat16));
    EXPECT_EQ(list_tensors(data_path("xla.pt")).tensors.at(name).dtype, kBFloat16);
  }
}

void expect_sparse_weights(const TensorMap& tensors) {
  EXPECT_SAME(tensors.at("coo.indices"), literal({{0, 0, 0, 1, 1, 1}, {0, 1, 2, 0, 1, 2}}));
  EXPECT_SAME(tensors.at("csr.crow_indices"), literal({0, 3, 6}));
  EXPECT_SAME(tensors.at("csr.col_indices"), literal({0, 1, 2, 0, 1, 2}));
  for (const std::string name : {"coo", "csr"}) {
    EXPECT_SAME(tensors.at(name + ".values"), make_weight().flatten());
    EXPECT_SAME(tensors.at(name + ".size"), literal({2, 3}));
  }
}

TEST(Checkpoint, LoadsSparseTensorsAsComponents) {
  const TensorMap tensors = load_tensors(data_path("kinds.pt"));
  expect_sparse_weights(tensors);
  EXPECT_SAME(tensors.at("bsc.ccol_indices"), literal({0, 2}));
  EXPECT_SAME(tensors.at("bsc.row_indices"), literal({0, 1}));
  EXPECT_SAME(tensors.at("bsc.values"), make_weight().view({2, 1, 3}));
}

TEST(Checkpoint, LoadsQuantizedTensorsAsComponents) {
  const TensorMap tensors = load_tensors(data_path("kinds.pt"));
  EXPECT_SAME(tensors.at("per_tensor.int_repr"), literal({{3, 5, 7}, {9, 11, 13}}, kChar));
  EXPECT_SAME(tensors.at("per_tensor.scale"), literal(0.5, kDouble));
  EXPECT_SAME(tensors.at("per_tensor.zero_point"), literal(1));
  EXPECT_SAME(tensors.at("per_channel.int_repr"), literal({{3, 5, 7}, {18, 22, 26}}, kByte));
  EXPECT_SAME(tensors.at("per_channel.scale"), literal({0.5, 0.25}, kDouble));
  EXPECT_SAME(tensors.at("per_channel.zero_point"), literal({1, 2}));
  EXPECT_SAME(tensors.at("per_channel.axis"), literal(0));
  EXPECT_SAME(tensors.at("packed.int_repr").slice(0, 0, 3), literal({0x21, 0x43, 0x65}, kByte));
  EXPECT_SAME(tensors.at("packed.size"), literal({2, 3}));
}

TEST(Checkpoint, LoadsNestedTensorsMetaTensorsAndStorages) {
  const TensorMap tensors = load_tensors(data_path("kinds.pt"));
  EXPECT_SAME(tensors.at("nested.values"), literal({1, 2, 3, 4, 5}, kFloat));
  EXPECT_SAME(tensors.at("nested.sizes"), literal({3, 2}).view({2, 1}));
  EXPECT_SAME(tensors.at("nested.strides"), ones({2, 1}, kLong));
  EXPECT_SAME(tensors.at("nested.offsets"), literal({0, 3}));
  EXPECT_SAME(tensors.at("jagged.values"), literal({1, 2, 3, 4, 5}, kFloat));
  EXPECT_SAME(tensors.at("jagged.offsets"), literal({0, 3, 5}));
  EXPECT_SAME(tensors.at("storage"), counting({3}, kByte));
  const Tensor& meta = tensors.at("meta");
  EXPECT_TRUE(meta.is_meta());
  EXPECT_EQ(meta.dtype(), kHalf);
  EXPECT_EQ(meta.sizes().vec(), (Sizes{2, 3}));
  EXPECT_EQ(meta.strides().vec(), (Sizes{1, 2}));
}

TEST(Libtorch, LoadsWhatPickleSaveWrites) {
  const TensorMap tensors = load_tensors(data_path("libtorch_dict.pt"));
  EXPECT_SAME(tensors.at("w"), make_weight());
  EXPECT_SAME(tensors.at("words"), make_weight(kUInt16));
  EXPECT_SAME(imag(tensors.at("conjugate")), literal({-2.0}));
  expect_sparse_weights(tensors);
  EXPECT_SAME(load_tensors(data_path("libtorch_list.pt")).at("1"), -make_weight());
}

TEST(Libtorch, LoadsTheAttributesAndConstantsOfAModule) {
  EXPECT_SAME(load_tensors(data_path("libtorch_module.pt")).at("0.weight"), make_weight());
  EXPECT_EQ(list_skipped_values(data_path("libtorch_module.pt")).at("extra/notes.txt"), "file");
  EXPECT_SAME(load_tensors(data_path("libtorch_frozen.pt")).at("constants.0"), make_weight());
}

using ShardIndex = FileTest;

TEST_F(ShardIndex, ListsTheTensorsThatItOmits) {
  fs::copy(data_path("numpy_array.pt"), folder / "shard.bin");
  const fs::path index = written(R"({"weight_map":{"w":"shard.bin"}})");
  EXPECT_SAME(load(index), make_weight());
  EXPECT_EQ(list_skipped_values(index), (Descriptions{{"mean", "a tensor that the index omits"}}));
}

}  // namespace
}  // namespace tenon::test
