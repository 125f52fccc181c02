#include "connectors/http.hpp"
#include "connectors/post_once.hpp"
#include "connectors/steps.hpp"
#include "core/base/process.hpp"

// pastor acts as the person whose key it has. Paperclip's own checkout route needs a run id that
// an outside program cannot get, and wakes Paperclip's agent to do the same work.
namespace pastor::connectors {
namespace {

constexpr std::size_t kPage = 100;
constexpr std::size_t kMostTasks = 10'000;
constexpr std::string_view kClaimMarker = "<!-- pastor-claim ";

class Board {
public:
    explicit Board(const Json& input)
        : config(input.at("config")),
          issue_path("/issues/" + url_escape(text_at(member(input, "item"), "id"))),
          api_(base_of(config), variable("PAPERCLIP_API_KEY"), {}),
          me_(text_at(call("GET", "/cli-auth/me"), "userId")) {}

    Json call(const char* method, const std::string& path, const Json& body = {}) {
        const Response response = api_.send(method, path, body);
        if (!response.ok()) {
            const bool refused = response.status == 401 || response.status == 403;
            throw Error(
                response.status == 404 || response.status == 409 ? "gone" : response.error_code(),
                "{}{}", response.complaint(),
                refused ? "; put a board key in the connector's .env as PAPERCLIP_API_KEY" : "");
        }
        return response.json();
    }

    const std::string& me() const { return me_; }

    bool is_up_for_taking(const Json& issue) const {
        const std::string assignee = text_at(issue, "assigneeUserId");
        return text_at(issue, "status") == "todo" && text_at(issue, "assigneeAgentId").empty() &&
               (assignee == me_ || (assignee.empty() && config.value("unassigned", false)));
    }

    bool is_in_my_hands(const Json& issue) const {
        return text_at(issue, "status") == "in_progress" && text_at(issue, "assigneeUserId") == me_;
    }

    /// What follows `marker` in each comment that has it, oldest first.
    Strings marked_comments(std::string_view marker) {
        Strings found;
        for (const Json& comment : call("GET", issue_path + "/comments?order=asc")) {
            const std::string body = text_at(comment, "body");
            if (const auto at = body.find(marker); at != std::string::npos) {
                found.push_back(body.substr(at + marker.size()));
            }
        }
        return found;
    }

    const Json& config;
    const std::string issue_path;

private:
    static std::string base_of(const Json& config) {
        std::string url = text_at(config, "api_url");
        url.erase(url.find_last_not_of('/') + 1);
        return url.ends_with("/api") ? url : url + "/api";
    }

    Api api_;
    std::string me_;
};

/// A claim is "N OWNER -->", where N is how many claims its owner saw before it. Of those that
/// saw the same number, the first to be stored wins, and every rival comes to the same answer.
bool holds_latest_claim(const Strings& claims, const std::string& owner) {
    const std::size_t winner =
        claims.empty() ? 0 : std::strtoul(claims.back().c_str(), nullptr, 10);
    return winner < claims.size() &&
           claims[winner].starts_with(fmt::format("{} {} -->", winner, owner));
}

bool claim(const Json& input) {
    Board board(input);
    const std::string owner = text_at(input, "owner");
    const std::size_t seen = board.marked_comments(kClaimMarker).size();
    if (board.is_up_for_taking(board.call("GET", board.issue_path))) {
        board.call(
            "PATCH", board.issue_path,
            {{"status", "in_progress"},
             {"assigneeUserId", board.me()},
             {"comment", fmt::format("Taken by pastor.\n{}{} {} -->", kClaimMarker, seen, owner)}});
    }
    // Read again, since that was not atomic. It also finds a claim of ours from before a crash.
    return board.is_in_my_hands(board.call("GET", board.issue_path)) &&
           holds_latest_claim(board.marked_comments(kClaimMarker), owner);
}

}  // namespace

void paperclip_list(const Json& input) {
    Board board(input);
    const std::string company = "/companies/" + url_escape(text_at(board.config, "company"));
    board.call("GET", company);  // The tasks of a mistyped company would be an empty list.
    std::string query = company + "/issues?status=todo";
    for (const auto& [key, parameter] : {std::pair{"project", "projectId"}, {"label", "labelId"}}) {
        query += board.config.contains(key)
                     ? fmt::format("&{}={}", parameter, url_escape(text_at(board.config, key)))
                     : "";
    }
    for (std::size_t offset = 0, got = kPage; got == kPage && offset < kMostTasks;
         offset += kPage) {
        const Json page =
            board.call("GET", fmt::format("{}&limit={}&offset={}", query, kPage, offset));
        got = page.size();
        for (const Json& listed : page) {
            if (!board.is_up_for_taking(listed)) {
                continue;
            }
            const std::string id = text_at(listed, "id");
            // A list cuts descriptions at 1,200 characters.
            const Json issue = member(listed, "descriptionTruncated") == true
                                   ? board.call("GET", "/issues/" + url_escape(id))
                                   : listed;
            emit(
                {{"type", "item"},
                 {"key", text_at(issue, "identifier").empty() ? id : text_at(issue, "identifier")},
                 {"id", id},
                 {"title", text_at(issue, "title")},
                 {"body", text_at(issue, "description")},
                 {"priority",
                  text_at(issue, "priority") == "medium" ? "normal" : text_at(issue, "priority")}});
        }
    }
}

void paperclip_claim(const Json& input) {
    try {
        if (claim(input)) {
            return;
        }
    } catch (const Error& failure) {
        if (failure.code() != "gone") {
            throw;
        }
    }
    emit({{"type", "withdraw"}, {"key", input.at("item").at("key")}});
}

void paperclip_comment(const Json& input) {
    Board board(input);
    const std::string marker = text_at(input, "marker");
    if (board.marked_comments(marker).empty()) {
        post_once(text_at(input, "marker"), member(input, "forced") == true, [&] {
            board.call("POST", board.issue_path + "/comments",
                       {{"body", text_at(input, "body") + "\n" + marker}});
        });
    }
}

/// A failed task goes to review too, because Paperclip refuses `blocked` without a blocker.
void paperclip_hand_back(const Json& input) {
    Board board(input);
    if (!board.is_in_my_hands(board.call("GET", board.issue_path))) {
        return;  // Handed back already, or a person has moved it since.
    }
    board.call("PATCH", board.issue_path,
               text_at(input, "state") == "closed"
                   ? Json{{"status", "todo"}}
                   : Json{{"status", "in_review"},
                          {"assigneeUserId", board.config.value("reviewer", board.me())}});
}

}  // namespace pastor::connectors
