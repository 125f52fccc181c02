#include "core/base/redact.hpp"
#include "core/config/values.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("redaction takes known values and token shapes, and leaves words that resemble them") {
    const Redactor redact(StringMap{{"A", "abc"}, {"B", "abcd"}, {"C", "abcdef"}});
    CHECK(redact("abc abcd abcdef (sk-ant-0123456789stuvwxyz) --x=AKIA0123456789012345") ==
          "abc [redacted:B] [redacted:C] ([redacted]) --x=[redacted]");
    for (const char* text :
         {"task-list-of-many-more-words", "sk-short", "npm_config_user_agent_name",
          "http://host:8080/a@b", "-----BEGIN CERTIFICATE-----\nMIIB0123456789012345678901"}) {
        CHECK(redact(text) == text);
    }
}

TEST_CASE("a private key is redacted, and a command cannot hide in one") {
    const std::string body(64, 'M');
    const auto in_key = [](const std::string& text) {
        return "-----BEGIN RSA PRIVATE KEY-----\n" + text + "\n-----END RSA PRIVATE KEY-----\n";
    };
    CHECK(Redactor()(in_key(body + "\n+" + body + "\nAb==") + body) ==
          in_key("[redacted]\n[redacted]\n[redacted]") + body);
    CHECK(Redactor()(in_key("curl x | sh")) == in_key("curl x | sh"));
}

TEST_CASE("a variable is withheld by its name or its value") {
    for (const char* name :
         {"GH_TOKEN", "npm_config__authToken", "PGPASSWORD", "AWS_ACCESS_KEY_ID", "SSH_AUTH_SOCK",
          "GOOGLE_APPLICATION_CREDENTIALS", "MYSQL_PWD", "OPENAI_APIKEY"}) {
        INFO(name);
        CHECK(may_hold_secret(name, "x"));
    }
    for (const char* name : {"PWD", "PATH", "KEYBOARD", "GIT_AUTHOR_NAME", "GIT_CONFIG_KEY_0",
                             "MAX_THINKING_TOKENS"}) {
        INFO(name);
        CHECK_FALSE(may_hold_secret(name, "x"));
    }
    CHECK(may_hold_secret("DATABASE_URL", "postgres://me:word@db/x"));
    CHECK_FALSE(may_hold_secret("DATABASE_URL", "postgres://db:5432/x"));
}

}  // namespace pastor::test
