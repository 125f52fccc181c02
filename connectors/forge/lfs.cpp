#include "connectors/forge/lfs.hpp"

#include <charconv>

#include "connectors/http.hpp"
#include "connectors/sha256.hpp"
#include "connectors/steps.hpp"

// The batch API with the basic transfer, so the head needs no git-lfs.
namespace pastor::connectors {
namespace {

constexpr std::size_t kMaxPointerBytes = 1024;
constexpr std::size_t kObjectsInBatch = 100;
constexpr const char* kLfsType = "application/vnd.git-lfs+json";

std::int64_t number_in(std::string_view digits) {
    std::int64_t number = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
}

/// In every commit that the forge lacks, since each of them can be checked out.
LfsPointers new_pointers(const Mirror& mirror, const std::string& tip) {
    const std::string small = mirror.read({"rev-list", "--objects",
                                           fmt::format("--filter=blob:limit={}", kMaxPointerBytes),
                                           tip, "--not", "--glob=" + Mirror::ref_of("*")});
    const std::string contents =
        mirror.read({"cat-file", "--batch=%(objectsize) %(objecttype) %(rest)"}, small);
    LfsPointers pointers;
    for (std::string_view rest = contents; !rest.empty();) {
        const std::string_view header = rest.substr(0, rest.find('\n'));
        const auto size = static_cast<std::size_t>(std::max<std::int64_t>(number_in(header), 0));
        if (const auto type = header.find(' '); header.substr(type).starts_with(" blob ")) {
            add_if_pointer(rest.substr(header.size() + 1, size),
                           std::string(header.substr(header.find(' ', type + 1) + 1)), pointers);
        }
        rest.remove_prefix(std::min(header.size() + size + 2, rest.size()));
    }
    return pointers;
}

/// The token is the forge's, and the change is a task's, so the address in it is never followed.
void require_forges_own_server(const Mirror& mirror, const std::string& tip) {
    const std::string named(
        trim(mirror.ask({"config", "--blob", tip + ":.lfsconfig", "lfs.url"}).value_or("")));
    if (!named.empty() && named.find(host_of(mirror.url())) == std::string::npos) {
        throw Error(kNeedsFix,
                    "the change has LFS files, and .lfsconfig names another server for them; drop "
                    "this, keep it without --pr, and push it yourself");
    }
}

class LfsServer {
public:
    LfsServer(const std::string& repo_url, const std::string& token)
        : api_(repo_url + "/info/lfs", token, {}, Api::Login::basic) {}

    /// For each object, the "actions" that it takes; none if the server has it.
    Json offer(const Json& objects, const std::string& branch) {
        const Json request{{"operation", "upload"},
                           {"transfers", Json::array({"basic"})},
                           {"ref", {{"name", "refs/heads/" + branch}}},
                           {"objects", objects}};
        return member(require(api_.send("POST", "/objects/batch", request, json_headers())).json(),
                      "objects");
    }

    void upload(const Json& actions, const std::string& oid, const std::string& bytes) {
        const Json& put = actions.at("upload");
        require(api_.send_bytes("PUT", text_at(put, "href"), bytes,
                                headers_of(put, "application/octet-stream")));
        if (const Json& verify = member(actions, "verify"); !verify.is_null()) {
            require(api_.send("POST", text_at(verify, "href"),
                              {{"oid", oid}, {"size", bytes.size()}},
                              headers_of(verify, kLfsType)));
        }
    }

private:
    static Strings json_headers() { return headers_of({}, kLfsType); }

    static Strings headers_of(const Json& action, const char* content_type) {
        StringMap values{{"accept", kLfsType}, {"content-type", content_type}};
        for (const auto& header : member(action, "header").items()) {
            values[lower(header.key())] = header.value().get<std::string>();
        }
        Strings lines;
        for (const auto& [name, value] : values) {
            lines.push_back(printable_line(fmt::format("{}: {}", name, value)));
        }
        return lines;
    }

    static Response require(Response response) {
        if (!response.ok()) {
            throw Error("runtime_error", "its LFS files cannot be uploaded: {}",
                        response.complaint());
        }
        return response;
    }

    Api api_;
};

std::string object_for(const Mirror& mirror, const std::string& objects, const std::string& oid,
                       const LfsPointer& pointer) {
    const std::string name = objects + ":" + oid;
    if (objects.empty() || !mirror.ask({"cat-file", "-e", name})) {
        throw Error(
            kNeedsFix,
            "{} is an LFS pointer whose object neither came with the change nor is on the "
            "server; upload it with `git lfs push --object-id REMOTE {}`, and send this again",
            clip(pointer.path, 200), oid);
    }
    std::string bytes = mirror.read({"cat-file", "blob", name});
    if (std::ssize(bytes) != pointer.size || sha256_of(bytes) != oid) {
        throw Error(kNeedsFix, "the LFS object that came for {} is not the one that it points to",
                    clip(pointer.path, 200));
    }
    return bytes;
}

}  // namespace

void add_if_pointer(std::string_view text, const std::string& path, LfsPointers& pointers) {
    text = trim(text);
    if (!text.starts_with("version https://git-lfs.github.com/spec/") &&
        !text.starts_with("version https://hawser.github.com/spec/")) {
        return;
    }
    StringMap fields;
    for (const auto& line : split(text, '\n')) {
        fields[line.substr(0, line.find(' '))] = trim(line.substr(line.find(' ') + 1));
    }
    const std::string oid = replace_all(fields["oid"], "sha256:", "");
    const std::int64_t size = number_in(fields["size"]);
    if (oid.size() == 64 && oid.find_first_not_of("0123456789abcdef") == std::string::npos &&
        size > 0) {
        pointers[oid] = {size, path};
    }
}

void upload_lfs_objects(const Mirror& mirror, const std::string& token, const std::string& tip,
                        const std::string& branch, const std::string& objects) {
    LfsPointers pointers = new_pointers(mirror, tip);
    if (pointers.empty()) {
        return;
    }
    require_forges_own_server(mirror, tip);
    LfsServer server(mirror.url(), token);
    while (!pointers.empty()) {
        Json batch = Json::array();
        for (auto at = pointers.begin(); at != pointers.end() && batch.size() < kObjectsInBatch;
             ++at) {
            batch.push_back({{"oid", at->first}, {"size", at->second.size}});
        }
        std::map<std::string, Json> answers;
        for (const Json& answer : server.offer(batch, branch)) {
            answers[text_at(answer, "oid")] = answer;
        }
        for (const Json& offered : batch) {
            const std::string oid = text_at(offered, "oid");
            const LfsPointer pointer = pointers.extract(oid).mapped();
            const Json& answer = answers[oid];
            if (answer.is_null() || !member(answer, "error").is_null()) {
                throw Error("runtime_error", "the LFS server did not take {}: {}",
                            clip(pointer.path, 200),
                            clip(text_at(member(answer, "error"), "message"), 200));
            }
            if (const Json& actions = member(answer, "actions"); actions.contains("upload")) {
                server.upload(actions, oid, object_for(mirror, objects, oid, pointer));
            }
        }
    }
}

}  // namespace pastor::connectors
