// Continues a prompt with GPT-2.

#include <chrono>
#include <iomanip>
#include <iostream>
#include <random>

#include "../command_line.h"
#include "checkpoint.h"
#include "tokenizer.h"

namespace {

using tenon::Tensor;
using Clock = std::chrono::steady_clock;

constexpr const char* kUsage = R"(usage: gpt2 FOLDER PROMPT [OPTIONS]
FOLDER holds config.json, model.safetensors, vocab.json and merges.txt.
  --tokens N       generate at most N tokens (50)
  --top-k K        draw from the K likeliest tokens (1, which is greedy)
  --temperature T  divide the logits by T before drawing (1)
  --seed S         repeat the same draws (by default they differ in each run)
  --half           keep the matrices in half precision
  --save FILE      write the tokens and each step's logits as .safetensors
)";

std::int64_t choose(const Tensor& logits, std::int64_t top_k, double temperature) {
  if (top_k == 1) return logits.argmax().item<std::int64_t>();
  const auto [scores, tokens] = logits.topk(std::min(top_k, logits.size(0)));
  const auto drawn = (scores / temperature).softmax(0).multinomial(1).item<std::int64_t>();
  return tokens[drawn].item<std::int64_t>();
}

void report_speed(const char* phase, std::int64_t tokens, Clock::duration time) {
  std::cerr << phase << ": " << tokens << (tokens == 1 ? " token, " : " tokens, ") << std::fixed
            << std::setprecision(1)
            << static_cast<double>(tokens) / std::chrono::duration<double>(time).count()
            << " tokens per second\n";
}

void run(const std::string& folder, const std::string& prompt, const examples::CommandLine& line) {
  const auto wanted = line.number<std::int64_t>("--tokens", 50, 1);
  const auto top_k = line.number<std::int64_t>("--top-k", 1, 1);
  const double temperature = line.number("--temperature", 1.0, 0.001);
  tenon::manual_seed(line.number<std::int64_t>("--seed", std::random_device()(), 0));
  if (line.has("--temperature") && top_k == 1) tenon::fail("--temperature needs a --top-k above 1");
  if (prompt.empty()) tenon::fail("the prompt is empty");

  const examples::Gpt2Settings settings = examples::read_gpt2_settings(folder);
  const examples::Tokenizer tokenizer(folder);
  std::vector<std::int64_t> tokens = tokenizer.encode(prompt);
  const std::int64_t prompt_length = std::ssize(tokens);
  if (wanted > settings.positions - prompt_length) {
    tenon::fail("the prompt's tokens ({}) and --tokens ({}) exceed the model's limit of {}",
                prompt_length, wanted, settings.positions);
  }
  const auto dtype = line.has("--half") ? tenon::kHalf : tenon::kFloat;
  const models::Gpt2 model(examples::load_gpt2_weights(folder, dtype), settings.config);
  models::Gpt2::Cache cache = model.make_cache(prompt_length + wanted - 1);

  std::cout << prompt << std::flush;
  const auto start = Clock::now();
  Tensor logits = model.forward(tenon::tensor(tokens), cache);
  const auto prompt_end = Clock::now();
  std::vector<Tensor> saved_logits;
  std::string unprinted;
  for (std::int64_t step = 1;; ++step) {
    if (line.has("--save")) saved_logits.push_back(logits);
    const std::int64_t token = tokens.emplace_back(choose(logits, top_k, temperature));
    if (token == settings.end_token) break;
    unprinted += tokenizer.bytes_of(token);
    std::cout << examples::take_whole_characters(unprinted) << std::flush;
    if (step == wanted) break;
    logits = model.forward(tenon::full({1}, token, tenon::kLong), cache);
  }
  const auto end = Clock::now();
  std::cout << (unprinted.empty() ? "\n" : "\uFFFD\n") << std::flush;

  report_speed("Prompt", prompt_length, prompt_end - start);
  const std::int64_t steps = cache.length - prompt_length;
  if (steps > 0) report_speed("After the first new token", steps, end - prompt_end);
  if (line.has("--save")) {
    tenon::save_tensors(line.text("--save"), {{"tokens", tenon::tensor(tokens)},
                                              {"logits", tenon::stack(saved_logits)}});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const examples::CommandLine line(argc, argv, {"--help", "--half"},
                                   {"--tokens", "--top-k", "--temperature", "--seed", "--save"});
  if (line.has("--help")) {
    std::cout << kUsage;
    return 0;
  }
  if (line.operands().size() != 2)
    tenon::fail("expected a folder and a quoted prompt (see --help)");
  run(line.operands()[0], line.operands()[1], line);
} catch (const std::exception& error) {
  std::cerr << "gpt2: " << error.what() << '\n';
  return 1;
}
