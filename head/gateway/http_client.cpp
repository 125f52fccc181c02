#include "head/gateway/http_client.hpp"

#include <curl/curl.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>

#include "core/base/curl_options.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

using Descriptor = asio::posix::stream_descriptor;

constexpr long kConnectSeconds = 30;
/// A model may think for a long time before its first word.
constexpr long kSilentSeconds = 1800;
constexpr std::size_t kMaxReplyHeaders = 200;

struct CurlMulti;

/// libcurl may not be re-entered from its callbacks, so they only gather what `deliver` hands over.
struct CurlTransfer : std::enable_shared_from_this<CurlTransfer> {
    CurlMulti* client = nullptr;
    Fetch::Request request;
    Fetch::Handlers handlers;
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> header_list{nullptr,
                                                                            curl_slist_free_all};
    std::array<char, CURL_ERROR_SIZE> error{};
    StringMap headers;
    std::string gathered;
    std::optional<CURLcode> result;
    bool head_given = false;
    bool paused = false;
    bool owned = true;

    static std::size_t on_header(char* bytes, std::size_t one, std::size_t count,
                                 CurlTransfer* fetch);
    static std::size_t on_body(char* bytes, std::size_t one, std::size_t count,
                               CurlTransfer* fetch);
    void deliver();
};

struct CurlMulti {
    struct Socket {
        Socket(Loop& loop, int fd) : descriptor(loop.context(), fd) {}
        Descriptor descriptor;
        int wanted = 0;
        int awaited = 0;
    };

    explicit CurlMulti(Loop& on) : loop(on), timer(on), soon(on) {
        curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
        curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, this);
        curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer);
        curl_multi_setopt(multi, CURLMOPT_TIMERDATA, this);
    }

    CurlMulti(const CurlMulti&) = delete;
    CurlMulti& operator=(const CurlMulti&) = delete;
    ~CurlMulti() { curl_multi_cleanup(multi); }

    static int on_timer(CURLM* /*multi*/, long milliseconds, CurlMulti* self) {
        if (milliseconds < 0) {
            self->timer.cancel();
        } else {
            self->timer.set(std::chrono::milliseconds(milliseconds),
                            [self] { self->act(CURL_SOCKET_TIMEOUT, 0); });
        }
        return 0;
    }

    static int on_socket(CURL* /*easy*/, curl_socket_t fd, int wanted, CurlMulti* self,
                         void* /*own*/) {
        auto& socket = self->sockets[fd];
        socket = socket ? socket : std::make_shared<Socket>(self->loop, fd);
        socket->wanted = wanted == CURL_POLL_REMOVE ? 0 : wanted;
        if (wanted == CURL_POLL_REMOVE) {
            socket->descriptor.release();  // It is libcurl's to close.
            self->sockets.erase(fd);
        } else {
            self->await(socket);
        }
        return 0;
    }

    void await(const std::shared_ptr<Socket>& socket) {
        for (const int way : {CURL_POLL_IN, CURL_POLL_OUT}) {
            if ((socket->wanted & ~socket->awaited & way) == 0) {
                continue;
            }
            socket->awaited |= way;
            socket->descriptor.async_wait(
                way == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
                [this, socket, way](auto) {
                    socket->awaited &= ~way;
                    if ((socket->wanted & way) != 0) {
                        act(socket->descriptor.native_handle(), way);
                        await(socket);
                    }
                });
        }
    }

    void act(curl_socket_t fd, int events) {
        int count = 0;
        curl_multi_socket_action(multi, fd, events, &count);
        while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
            CurlTransfer* fetch = nullptr;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &fetch);
            fetch->result = message->data.result;
            news.push_back(fetch->shared_from_this());
        }
        deliver();
    }

    void deliver() {
        for (const auto& fetch : std::exchange(news, {})) {
            fetch->deliver();
        }
    }

    Loop& loop;
    CURLM* multi = curl_multi_init();
    Timer timer;
    Timer soon;
    std::map<int, std::shared_ptr<Socket>> sockets;
    std::vector<std::shared_ptr<CurlTransfer>> news;
};

std::size_t CurlTransfer::on_header(char* bytes, std::size_t /*one*/, std::size_t count,
                                    CurlTransfer* fetch) {
    const std::string_view line(bytes, count);
    if (const auto colon = line.find(':');
        colon != std::string_view::npos && fetch->headers.size() < kMaxReplyHeaders) {
        fetch->headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return count;
}

std::size_t CurlTransfer::on_body(char* bytes, std::size_t /*one*/, std::size_t count,
                                  CurlTransfer* fetch) {
    if (fetch->paused) {
        return CURL_WRITEFUNC_PAUSE;
    }
    fetch->gathered.append(bytes, count);
    fetch->client->news.push_back(fetch->shared_from_this());
    return count;
}

void CurlTransfer::deliver() {
    long status = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_RESPONSE_CODE, &status);
    if (owned && status >= 200 && !std::exchange(head_given, true)) {
        handlers.head(static_cast<int>(status), headers);
    }
    if (owned && !gathered.empty()) {
        handlers.body(std::exchange(gathered, {}));
    }
    if (const auto code = std::exchange(result, std::nullopt); owned && code) {
        handlers.ended(code == CURLE_OK
                           ? std::nullopt
                           : std::optional<std::string>(
                                 error[0] != '\0' ? error.data() : curl_easy_strerror(*code)));
    }
}

class CurlFetch : public Fetch {
public:
    CurlFetch(CurlMulti& client, Request request, Handlers handlers);
    ~CurlFetch() override;
    void pause(bool paused) override;

private:
    std::shared_ptr<CurlTransfer> state_ = std::make_shared<CurlTransfer>();
};

CurlFetch::CurlFetch(CurlMulti& client, Request request, Handlers handlers) {
    CurlTransfer& state = *state_;
    state.client = &client;
    state.request = std::move(request);
    state.handlers = std::move(handlers);
    state.request.headers.emplace_back("Expect:");
    for (const auto& header : state.request.headers) {
        state.header_list.reset(curl_slist_append(state.header_list.release(), header.c_str()));
    }
    CURL* easy = state.easy.get();
    curl_easy_setopt(easy, CURLOPT_URL, state.request.url.c_str());
    allow_only_http(easy);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, state.header_list.get());
    if (const std::string& body = state.request.body; !body.empty()) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body.data());
    }
    if (const std::string authorities = variable("SSL_CERT_FILE"); !authorities.empty()) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities.c_str());
    }
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, CurlTransfer::on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &state);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, CurlTransfer::on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &state);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, state.error.data());
    curl_easy_setopt(easy, CURLOPT_PRIVATE, &state);
    curl_multi_add_handle(state.client->multi, easy);
}

CurlFetch::~CurlFetch() {
    state_->owned = false;
    curl_multi_remove_handle(state_->client->multi, state_->easy.get());
}

void CurlFetch::pause(bool paused) {
    if (std::exchange(state_->paused, paused) && !paused) {
        curl_easy_pause(state_->easy.get(), CURLPAUSE_CONT);  // Which may gather at once.
        state_->client->soon.set({}, [client = state_->client] { client->deliver(); });
    }
}

}  // namespace

HttpClient curl_client(Loop& loop) {
    return [&loop, multi = std::shared_ptr<CurlMulti>()](Fetch::Request request,
                                                         Fetch::Handlers handlers) mutable {
        if (!multi) {
            multi = std::make_shared<CurlMulti>(loop);
        }
        return std::make_unique<CurlFetch>(*multi, std::move(request), std::move(handlers));
    };
}

}  // namespace pastor
