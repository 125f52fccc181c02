#include "agents/sessions/attachments.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace pastor {
namespace {

/// Models take 5 MB, in base 64.
constexpr std::uintmax_t kMaxImageBytes = 3'750'000;

/// Empty for any but the four kinds that every model takes.
std::string image_format_of(const fs::path& file) {
    const std::string start = read_some(open_file(file, O_RDONLY).get(), 12);
    if (start.starts_with("RIFF") && start.ends_with("WEBP")) {
        return "webp";
    }
    for (const auto& [mark, format] : StringMap{
             {"\x89PNG", "png"}, {"\xFF\xD8\xFF", "jpeg"}, {"GIF87a", "gif"}, {"GIF89a", "gif"}}) {
        if (start.starts_with(mark)) {
            return format;
        }
    }
    return "";
}

}  // namespace

std::vector<fs::path> attached_files(const RoundContext& context) {
    std::error_code absent;
    std::vector<fs::path> files(fs::directory_iterator(attachments_in(context.folder), absent), {});
    std::sort(files.begin(), files.end());
    return files;
}

std::vector<AttachedImage> attached_images(const Plan& plan, const RoundContext& context) {
    std::vector<AttachedImage> images;
    for (const fs::path& file :
         plan.continues ? std::vector<fs::path>{} : attached_files(context)) {
        if (const std::string format = image_format_of(file);
            !format.empty() && fs::file_size(file) <= kMaxImageBytes) {
            const fs::path plain =
                given_in(context.folder) / fmt::format("image-{}.{}", images.size() + 1, format);
            fs::copy_file(file, plain, fs::copy_options::skip_existing);
            images.push_back({plain, "image/" + format});
        }
    }
    return images;
}

}  // namespace pastor
