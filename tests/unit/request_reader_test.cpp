#include "core/base/request_reader.hpp"

#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

const std::string kPost = "POST /v1?a HTTP/1.1\r\nX-Key: 1\r\nx-key: 2\r\n";
const std::string kChunked = kPost + "Transfer-Encoding: chunked\r\n\r\n";

void feed_in_pieces(RequestReader& reader, std::string_view bytes, std::size_t piece) {
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
        reader.feed(bytes.substr(at, piece));
    }
}

}  // namespace

TEST_CASE("a request reads the same however it is cut, and ends where it says") {
    for (const auto& [bytes, body] : StringMap{
             {kPost + "\r\n", ""},
             {kPost + "Content-Length: 5\r\n\r\nhello", "hello"},
             {kChunked + "0\r\n\r\n", ""},
             {kChunked + "2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nX-Key: trailer\r\n\r\n", "hello"}}) {
        for (std::size_t piece = 1; piece <= bytes.size(); ++piece) {
            CAPTURE(bytes, piece);
            RequestReader reader;
            feed_in_pieces(reader, bytes.substr(0, bytes.size() - 1), piece);
            CHECK_FALSE(reader.is_whole);
            reader.feed(bytes.back() + kPost + "Content-Length: 1\r\n\r\nx");
            CHECK(reader.is_whole);
            CHECK(Strings{reader.method, reader.target, reader.headers["x-key"], reader.body} ==
                  Strings{"POST", "/v1?a", "1, 2", body});
        }
    }
}

TEST_CASE("a request that is malformed, unclear about its end or endless is refused") {
    std::string many_headers = kPost;
    while (many_headers.size() <= kMaxHttpHeadBytes) {
        many_headers += "A: b\r\n";
    }
    const std::string endless(kMaxHttpHeadBytes + 1, 'x');
    const Strings requests{"\x16\x03\x01 not http\r\n\r\n",
                           kPost + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
                           kPost + "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n",
                           kPost + "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\n",
                           kPost + "Transfer-Encoding: chunked, gzip\r\n\r\n",
                           kPost + "Content-Length: 1\r\nContent-Length: 1\r\n\r\n",
                           kPost + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
                           kPost + "Content-Length: -1\r\n\r\n",
                           kPost + "Content-Length : 1\r\n\r\n",
                           kPost + "A: b\nContent-Length: 1\r\n\r\n",
                           kChunked + "1\r\nxy\r\n0\r\n\r\n",
                           kChunked + "10000000000000001\r\nx\r\n",
                           kChunked + "1;" + endless,
                           kChunked + "0\r\nA: " + endless,
                           kPost + "A: " + endless,
                           many_headers + "\r\n"};
    for (const std::string& bytes : requests) {
        for (const std::size_t piece : {std::size_t{6}, bytes.size()}) {
            CAPTURE(clip(bytes, 120), piece);
            RequestReader reader;
            CHECK(code_thrown_by([&] { feed_in_pieces(reader, bytes, piece); }) == "bad_request");
        }
    }
    RequestReader reader;
    reader.feed(kPost + "Content-Length: 99999999\r\n\r\n" + std::string(kMaxHttpBodyBytes, ' '));
    CHECK(code_thrown_by([&] { reader.feed(" "); }) == "too_large");
}

}  // namespace pastor::test
