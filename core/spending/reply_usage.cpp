#include "core/spending/reply_usage.hpp"

#include "core/base/json.hpp"
#include "core/base/text.hpp"

namespace pastor {
namespace {

double dollars_at(const Json& json, const char* key) {
    const Json& value = member(json, key);
    return value.is_number() ? Usage{value.get<double>()}.within_reason().cost_usd : 0;
}

Usage gemini_tokens_in(const Json& usage) {
    const auto cached = count_at(usage, "cachedContentTokenCount");
    return {
        0,
        count_at(usage, "promptTokenCount") + count_at(usage, "toolUsePromptTokenCount") - cached,
        count_at(usage, "candidatesTokenCount") + count_at(usage, "thoughtsTokenCount"), cached};
}

}  // namespace

ReplyUsage::Pass ReplyUsage::Pass::in(const Json& usage) {
    const bool is_chat = usage.contains("prompt_tokens");
    const Json& details = member(usage, is_chat ? "prompt_tokens_details" : "input_tokens_details");
    // LiteLLM gives each figure twice, under OpenAI's name and under Anthropic's.
    const auto read =
        std::max({count_at(details, "cached_tokens"), count_at(usage, "cache_read_input_tokens"),
                  count_at(usage, "prompt_cache_hit_tokens")});
    const auto one_hour = std::max(
        count_at(member(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
        count_at(member(details, "cache_creation_token_details"), "ephemeral_1h_input_tokens"));
    const auto written = std::max({count_at(details, "cache_write_tokens"),
                                   count_at(details, "cache_creation_tokens"),
                                   count_at(usage, "cache_creation_input_tokens"), one_hour});
    auto input = std::max(count_at(usage, "input_tokens"), count_at(usage, "prompt_tokens"));
    // OpenAI's input includes the cached tokens, and Anthropic's does not.
    if (is_chat || details.is_object()) {
        for (const auto cached : {read, written}) {
            input -= cached <= input ? cached : 0;
        }
    }
    Usage tokens{0, input,
                 std::max(count_at(usage, "output_tokens"), count_at(usage, "completion_tokens")),
                 read, written};
    tokens += gemini_tokens_in(usage);
    return {tokens.within_reason(), std::min(one_hour, tokens.within_reason().cache_write_tokens),
            clip(text_at(usage, "model"), 200)};
}

void ReplyUsage::Pass::raise_to(const Pass& other) {
    tokens += other.tokens.beyond(tokens);
    one_hour_writes = std::max(one_hour_writes, other.one_hour_writes);
}

void ReplyUsage::read(const Json& usage) {
    if (!usage.is_object()) {
        return;
    }
    answer_.raise_to(Pass::in(usage));
    if (const Json& iterations = member(usage, "iterations");
        iterations.is_array() && !iterations.empty()) {
        read_iterations(iterations);
    }
    // With the user's own key, OpenRouter's `cost` is only its fee.
    const double cost = dollars_at(usage, "cost");
    const double upstream = dollars_at(member(usage, "cost_details"), "upstream_inference_cost");
    if (member(usage, "is_byok") != true) {
        stated_cost_ = std::max(stated_cost_, cost);
    } else if (upstream > 0) {
        stated_cost_ = std::max(stated_cost_, cost + upstream);
    } else {
        fee_ = std::max(fee_, cost);
    }
}

/// Each list has all passes so far. The reply's own figures may have only its first pass's input.
void ReplyUsage::read_iterations(const Json& iterations) {
    Pass answers;
    others_.clear();
    for (const Json& iteration : iterations) {
        const Pass pass = Pass::in(iteration);
        if (contains(std::array{"message", "fallback_message"}, text_at(iteration, "type"))) {
            answers.tokens += pass.tokens;
            answers.one_hour_writes += pass.one_hour_writes;
        } else {
            others_.push_back(pass);
        }
    }
    answer_.raise_to(answers);
}

void ReplyUsage::assume_at_least(const Usage& estimate) { answer_.raise_to({estimate}); }

Usage ReplyUsage::total(const Prices& prices, std::string_view model) const {
    Usage sum = priced(answer_.tokens, prices, model, answer_.one_hour_writes);
    for (const Pass& pass : others_) {
        sum += priced(pass.tokens, prices, pass.model.empty() ? model : pass.model,
                      pass.one_hour_writes);
    }
    sum.cost_usd += fee_;
    if (stated_cost_ > 0) {
        sum.cost_usd = stated_cost_;
        sum.unpriced_tokens = 0;
        sum.unpriced_usd = 0;
    }
    sum.turns = 1;
    return sum;
}

}  // namespace pastor
