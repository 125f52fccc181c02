#include "agents/claude/usage.hpp"

#include "core/base/json.hpp"

namespace pastor::claude {

void UsageCounter::on_event(const Json& event) {
    const std::string type = text_at(event, "type");
    const std::string thread = text_at(event, "parent_tool_use_id");
    const Json& part = member(event, "event");
    if (type == "assistant" || text_at(part, "type") == "message_start") {
        on_message(thread, member(type == "assistant" ? event : part, "message"));
    } else if (text_at(part, "type") == "message_delta") {
        count(thread, member(part, "usage"));
    } else if (type == "result") {
        on_result(event);
    }
}

void UsageCounter::on_message(const std::string& thread, const Json& message) {
    if (text_at(message, "model") == "<synthetic>") {
        return;  // Claude's own words, such as an error.
    }
    if (replies_[thread].id != text_at(message, "id")) {
        replies_[thread] = {text_at(message, "id"), text_at(message, "model"), {}};
    }
    count(thread, member(message, "usage"));
}

/// A reply's figures come several times, and grow.
void UsageCounter::count(const std::string& thread, const Json& used) {
    Reply& reply = replies_[thread];
    reply.stated.read(used);
    const Usage so_far = reply.stated.total(plan_.prices, reply.model);
    if (const Usage more = so_far.beyond(reply.counted);
        more.tokens() + more.cache_read_tokens > 0) {
        reply.counted += more;
        total_ += host_.spend(reply.model, more);
    }
}

/// Its totals include requests that have no events.
void UsageCounter::on_result(const Json& result) {
    Usage stated;
    for (const Json& model : member(result, "modelUsage")) {
        stated +=
            {0, count_at(model, "inputTokens"), count_at(model, "outputTokens"),
             count_at(model, "cacheReadInputTokens"), count_at(model, "cacheCreationInputTokens")};
    }
    const Usage more = stated.beyond(total_);
    if (more.tokens() + more.cache_read_tokens > 0) {
        total_ += host_.spend(replies_[""].model, more);
    }
    // Of any model but Anthropic's, its figure is a guess.
    const double rest = result.value("total_cost_usd", 0.0) - total_.cost_usd;
    if (const std::string& model = replies_[""].model;
        total_.unpriced_tokens > 0 && rest > 0 && model.starts_with("claude-")) {
        host_.price_the_rest(model, rest);
        total_.cost_usd += rest;
    }
}

}  // namespace pastor::claude
