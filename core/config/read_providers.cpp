#include "core/config/sections.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr std::array kMakersUrls{"https://api.anthropic.com", "https://api.openai.com/v1",
                                 "https://generativelanguage.googleapis.com"};

/// Services print their address with and without the version, so both are taken.
std::string base_of(std::string url, ModelApi api) {
    url.erase(url.find_last_not_of('/') + 1);
    if (api == ModelApi::openai) {
        return split(url, '/').size() == 2 ? url + "/v1" : url;
    }
    return url.ends_with("/v1") || url.ends_with("/v1beta") ? url.substr(0, url.rfind('/')) : url;
}

void read_key_source(Table& table, Provider& provider) {
    provider.key_env = table.text("key_env");
    if (provider.key_env && !is_variable_name(*provider.key_env)) {
        table.error("key_env", "is not a variable's name",
                    "name the variable that holds the key, and not the key");
    }
    if (table.has_text("key_command")) {
        provider.key_command = {"/bin/sh", "-c", table.text("key_command").value_or("")};
    } else {
        provider.key_command = table.texts("key_command").value_or(Strings{});
    }
    if (provider.key_env && table.has("key_command")) {
        table.error("key_command", "a provider has one source for its key",
                    "remove it, or key_env");
    }
    for (const char* plain : {"key", "api_key"}) {
        if (table.has(plain) && table.text(plain)) {
            table.error(plain, "a key is never kept in the config",
                        fmt::format("remove it and run `pastor secret set {}`, or use key_env or "
                                    "key_command",
                                    table.name()));
        }
    }
}

Provider read_provider(Table& table) {
    check_name(table, "", table.name(), false);
    if (!table.has("api")) {
        table.error("", "a provider needs `api`",
                    R"(write api = "anthropic", "openai" or "gemini")");
    }
    Provider provider;
    provider.name = table.name();
    provider.api = table.choice<ModelApi>("api").value_or(provider.api);
    const std::string url =
        table.text("base_url").value_or(kMakersUrls.at(static_cast<std::size_t>(provider.api)));
    if (!is_web_address(url) || url.find_first_of("?# ") != std::string::npos) {
        table.error("base_url", "must be an http or https address with no password or query in it",
                    R"(write one such as "http://127.0.0.1:11434/v1")");
    }
    provider.base_url = base_of(url, provider.api);
    read_key_source(table, provider);
    provider.daily_budget = table.dollars("daily_budget");
    table.finish();
    return provider;
}

ApproverModel read_approver(Table& table, const Config& config) {
    if (!table.has("provider") || !table.has("model")) {
        table.error("", "the approver needs both `provider` and `model`",
                    "name one of the [providers], and a model that it has");
    }
    ApproverModel approver{
        table.one_of("provider", "provider", keys_of(config.providers)).value_or(""),
        table.text("model").value_or(""), table.text("instructions").value_or("")};
    table.finish();
    return approver;
}

}  // namespace

void read_prices(Table& file, Prices& prices) {
    for (auto& table : file.named_tables("prices")) {
        if (!table.has("input") || !table.has("output")) {
            table.error(
                "", "a price needs `input` and `output`",
                R"(write "gpt-5.5" = { input = 5, output = 30 }, with quotes around the name)");
            continue;
        }
        const double input = table.dollars("input").value_or(0);
        prices[table.name()] = {input, table.dollars("output").value_or(0),
                                table.dollars("cache_read").value_or(input),
                                table.dollars("cache_write").value_or(input)};
        table.finish();
    }
}

void read_providers(Table& settings, Config& config) {
    for (auto& table : settings.named_tables("providers")) {
        config.providers[table.name()] = read_provider(table);
    }
    if (auto approver = settings.table("approver")) {
        config.approver = read_approver(*approver, config);
    }
    read_prices(settings, config.prices);
}

}  // namespace pastor
