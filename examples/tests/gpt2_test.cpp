// The tokenizer and the program, on a tiny vocabulary and a random network.

#include "../gpt2/tokenizer.h"
#include "../models/random_weights.h"
#include "program_test.h"

namespace {

using Tokens = std::vector<std::int64_t>;

enum : std::int16_t { kBc = 256, kAb, kSpaceA, kAa, kEAcute, kSpaces, kQuoteS, kA1, kEnd, kCount };

class Gpt2Example : public examples::ProgramTest {
 protected:
  /// Each byte is the token of its own value.
  Gpt2Example() {
    nlohmann::json vocabulary;
    int next_invisible = 256;
    for (int byte = 0; byte < 256; ++byte) {
      const bool is_visible = (byte >= '!' && byte <= '~') || (byte >= 0xA1 && byte != 0xAD);
      const int code = is_visible ? byte : next_invisible++;
      const std::string two{static_cast<char>(0xC0 + code / 64),
                            static_cast<char>(0x80 + code % 64)};
      vocabulary[code < 128 ? std::string{static_cast<char>(code)} : two] = byte;
    }
    int token = kBc;
    for (const char* symbols : {"bc", "ab", "Ġa", "aa", "Ã©", "ĠĠ", "'s", "a1", "<|endoftext|>"})
      vocabulary[symbols] = token++;
    write("vocab.json", vocabulary.dump());
    write("merges.txt", "#version: 0.2\nb c\na b\nĠ a\na a\nÃ ©\nĠ Ġ\n' s\na 1\n");
    write_config();
    tenon::save_tensors(path("model.safetensors"), models::random_gpt2({2, 16, kCount, 20}));
  }

  void write_config(std::int64_t end_token = -1, int layers = 2) const {
    const nlohmann::json config = {
        {"model_type", "gpt2"}, {"n_layer", layers},          {"n_head", 2},
        {"n_positions", 20},    {"layer_norm_epsilon", 1e-5}, {"eos_token_id", end_token}};
    write("config.json", config.dump());
  }

  tenon::TensorMap generate(const std::string& options) const {
    const Outcome outcome = run("gpt2 . xyz --tokens 17 --save run.safetensors " + options);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_TRUE(outcome.output.starts_with("xyz"));
    return tenon::load_tensors(path("run.safetensors"));
  }
};

TEST_F(Gpt2Example, TokenizerMergesByRankWithinWords) {
  const examples::Tokenizer tokenizer(folder());
  EXPECT_EQ(tokenizer.encode("abc"), (Tokens{'a', kBc}));
  EXPECT_EQ(tokenizer.encode("aaa"), (Tokens{kAa, 'a'}));
  EXPECT_EQ(tokenizer.encode("x   a  "), (Tokens{'x', kSpaces, kSpaceA, kSpaces}));
  EXPECT_EQ(tokenizer.encode("é's a1"), (Tokens{kEAcute, kQuoteS, kSpaceA, '1'}));
  EXPECT_EQ(tokenizer.encode("ab<|endoftext|>"), (Tokens{kAb, kEnd}));
}

TEST_F(Gpt2Example, TextSurvivesTokenizingAndStreaming) {
  const examples::Tokenizer tokenizer(folder());
  const std::vector<std::string> characters{"a",      "\t", "日", " ",   "🙂",
                                            "\u00AD", "ß",  "\n", "\x7F"};
  std::string text;
  for (const std::string& character : characters) text += character;
  std::vector<std::string> printed;
  std::string pending;
  for (const std::int64_t token : tokenizer.encode(text)) {
    pending += tokenizer.bytes_of(token);
    const std::string whole = examples::take_whole_characters(pending);
    if (!whole.empty()) printed.push_back(whole);
  }
  EXPECT_EQ(printed, characters);
}

TEST_F(Gpt2Example, GreedyTakesTheLargestLogitUntilTheEndToken) {
  const tenon::TensorMap greedy = generate("");
  const tenon::Tensor& tokens = greedy.at("tokens");
  ASSERT_EQ(tokens.size(0), 20);
  EXPECT_TRUE(tokens.slice(0, 3).equal(greedy.at("logits").argmax(1)));

  const tenon::Tensor error = generate("--half").at("logits")[0] - greedy.at("logits")[0];
  EXPECT_GT(error.abs().max().item<double>(), 0);
  EXPECT_LT(error.abs().max().item<double>(), 0.02);

  write_config(tokens[3].item<std::int64_t>());
  EXPECT_EQ(generate("").at("tokens").size(0), 4);
}

TEST_F(Gpt2Example, SamplingFollowsTheSeedAndStaysInTheTopK) {
  const tenon::TensorMap sampled = generate("--top-k 4 --seed 1");
  const tenon::Tensor& tokens = sampled.at("tokens");
  const tenon::Tensor likeliest = std::get<1>(sampled.at("logits").topk(4));
  EXPECT_TRUE((likeliest == tokens.slice(0, 3).unsqueeze(1)).any(1).all().item<bool>());
  EXPECT_TRUE(generate("--top-k 4 --seed 1").at("tokens").equal(tokens));
  EXPECT_FALSE(generate("--top-k 4 --seed 2").at("tokens").equal(tokens));
}

TEST_F(Gpt2Example, BadInputGivesOneLine) {
  expect_refusal("gpt2 .", "expected a folder and a quoted prompt");
  expect_refusal("gpt2 absent x", "cannot open absent/config.json");
  expect_refusal("gpt2 . ''", "the prompt is empty");
  expect_refusal("gpt2 . 'x\xFF'", "not valid UTF-8");
  expect_refusal("gpt2 . xyz --tokens 18", "exceed the model's limit of 20");
  expect_refusal("gpt2 . x --tokens 2.5", "--tokens needs a whole number");
  expect_refusal("gpt2 . x --top-k 0", "--top-k needs a whole number of at least 1");
  expect_refusal("gpt2 . x --seed", "--seed needs a value");
  expect_refusal("gpt2 . x --fast", "unknown option --fast");
  write_config(-1, 3);
  expect_refusal("gpt2 . x --tokens 1", "no tensor h.2.ln_1.weight");
  write("model.safetensors", "");
  expect_refusal("gpt2 . x --tokens 1", "model.safetensors");
  write("vocab.json", "{");
  expect_refusal("gpt2 . x", "vocab.json: parse error");
}

}  // namespace
