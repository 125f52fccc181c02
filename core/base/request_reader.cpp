#include "core/base/request_reader.hpp"

// Beast asserts things of a last chunk that do not hold while it arrives a byte at a time.
#define BOOST_DISABLE_ASSERTS
#include <boost/beast/http/basic_parser.hpp>

#include "core/base/error.hpp"

namespace pastor {

namespace http = boost::beast::http;

class RequestReader::Parser : http::basic_parser<true> {
public:
    explicit Parser(RequestReader& request) : request_(request) {
        header_limit(kMaxHttpHeadBytes);
        body_limit(std::numeric_limits<std::uint64_t>::max());
    }

    void feed(std::string_view bytes) {
        if (unparsed_.empty()) {
            unparsed_ = parse(bytes);
        } else {
            unparsed_ = std::string(parse(unparsed_ += bytes));
        }
        // Beast limits neither the headers in all, nor a chunk's first line, nor the trailers.
        if (head_bytes_ > kMaxHttpHeadBytes || unparsed_.size() > kMaxHttpHeadBytes) {
            throw malformed("header limit exceeded");
        }
    }

private:
    using Text = boost::beast::string_view;
    using Failure = boost::beast::error_code;

    static Error malformed(std::string_view why) {
        return {"bad_request", "that is not an HTTP request: {}", why};
    }

    /// Returns the bytes that make no sense until more have come.
    std::string_view parse(std::string_view bytes) {
        Failure failure;
        while (!is_done() && !bytes.empty() && !failure) {
            const bool is_in_head = !request_.has_head;
            const std::size_t used =
                put(boost::asio::const_buffer(bytes.data(), bytes.size()), failure);
            head_bytes_ += is_in_head ? used : 0;
            bytes.remove_prefix(used);
        }
        if (failure && failure != http::error::need_more) {
            throw malformed(failure.message());
        }
        return is_done() ? std::string_view() : bytes;
    }

    void on_request_impl(http::verb /*known*/, Text name, Text path, int number,
                         Failure& /*failure*/) override {
        request_.method = std::string(name);
        request_.target = std::string(path);
        request_.version = number == 10 ? "HTTP/1.0" : "HTTP/1.1";
    }

    void on_field_impl(http::field /*known*/, Text name, Text value,
                       Failure& /*failure*/) override {
        if (request_.has_head) {
            return;  // A trailer must not change headers that have been checked.
        }
        const auto& field = request_.fields.emplace_back(name, value);
        const auto [header, is_new] = request_.headers.try_emplace(lower(field.first));
        header->second.append(is_new ? "" : ", ").append(field.second);
    }

    /// Beast lets these two pass, though another reader might find the body's end elsewhere.
    void on_header_impl(Failure& failure) override {
        const auto length = request_.headers.find("content-length");
        if (length != request_.headers.end() && contains(length->second, ',')) {
            failure = http::error::bad_content_length;
        } else if (request_.headers.contains("transfer-encoding") && !chunked()) {
            failure = http::error::bad_transfer_encoding;
        } else {
            request_.has_head = true;
        }
    }

    /// Growing would copy a large body several times. Its sender may be lying, hence the limit.
    void on_body_init_impl(const boost::optional<std::uint64_t>& length,
                           Failure& /*failure*/) override {
        request_.body.reserve(std::min<std::uint64_t>(length.value_or(0), 4 << 20));
    }

    std::size_t on_body_impl(Text bytes, Failure& /*failure*/) override {
        request_.body.append(bytes.data(), bytes.size());
        return bytes.size();
    }

    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text bytes, Failure& failure) override {
        return on_body_impl(bytes, failure);
    }

    void on_finish_impl(Failure& /*failure*/) override { request_.is_whole = true; }

    void on_response_impl(int, Text, int, Failure&) override {}

    void on_chunk_header_impl(std::uint64_t, Text, Failure&) override {}

    RequestReader& request_;
    std::string unparsed_;
    std::size_t head_bytes_ = 0;
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>(*this)) {}
RequestReader::~RequestReader() = default;

void RequestReader::feed(std::string_view bytes) {
    parser_->feed(bytes);
    if (body.size() > kMaxHttpBodyBytes) {
        throw Error("too_large", "a request may be at most 32 MiB");
    }
}

}  // namespace pastor
