#include "core/base/request_reader.hpp"

#include <http_parser.h>

#include "core/base/error.hpp"

namespace pastor {

struct RequestReader::Parser {
    http_parser state{};
    std::string name;
    bool in_value = false;

    static RequestReader& of(http_parser* state) {
        return *static_cast<RequestReader*>(state->data);
    }

    static http_parser_settings settings() {
        http_parser_settings on{};
        on.on_url = [](http_parser* from, const char* bytes, std::size_t count) {
            of(from).target.append(bytes, count);
            return 0;
        };
        on.on_header_field = [](http_parser* from, const char* bytes, std::size_t count) {
            Parser& parser = *of(from).parser_;
            parser.name =
                (std::exchange(parser.in_value, false) ? "" : parser.name) + lower({bytes, count});
            return 0;
        };
        on.on_header_value = [](http_parser* from, const char* bytes, std::size_t count) {
            Parser& parser = *of(from).parser_;
            std::string& value = of(from).headers[parser.name];
            value.append(std::exchange(parser.in_value, true) || value.empty() ? "" : ", ")
                .append(bytes, count);
            return 0;
        };
        on.on_headers_complete = [](http_parser* from) {
            of(from).method = http_method_str(static_cast<http_method>(from->method));
            of(from).has_head = true;
            return 0;
        };
        on.on_body = [](http_parser* from, const char* bytes, std::size_t count) {
            of(from).body.append(bytes, count);
            return 0;
        };
        on.on_message_complete = [](http_parser* from) {
            of(from).is_whole = true;
            http_parser_pause(from, 1);
            return 0;
        };
        return on;
    }
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {
    http_parser_init(&parser_->state, HTTP_REQUEST);
    parser_->state.data = this;
}

RequestReader::~RequestReader() = default;

void RequestReader::feed(std::string_view bytes) {
    static const http_parser_settings settings = Parser::settings();
    http_parser_execute(&parser_->state, &settings, bytes.data(), bytes.size());
    if (const auto flaw = HTTP_PARSER_ERRNO(&parser_->state); flaw != HPE_OK && !is_whole) {
        throw Error("bad_request", "that is not an HTTP request: {}", http_errno_description(flaw));
    }
    if (body.size() > kMaxHttpBodyBytes) {
        throw Error("too_large", "a request may be at most 32 MiB");
    }
}

}  // namespace pastor
