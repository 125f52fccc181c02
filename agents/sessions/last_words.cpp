#include "agents/sessions/last_words.hpp"

#include <array>

#include "agents/sessions/phrases.hpp"

namespace pastor {
namespace {

/// A question that is followed by more than this, lists aside, was not what the turn ended on.
constexpr int kMostSentencesAfter = 4;
constexpr std::size_t kJudgedChars = 16'000;

constexpr std::array kCourtesies{"anything else",      "something else i can",
                                 "anything more",      "anything further",
                                 "any questions",      "any other questions",
                                 "any more questions", "any further questions",
                                 "that help",          "this help",
                                 "make sense",         "what else can i",
                                 "how else can i",     "need more help"};
/// Questions without the mark.
constexpr std::array kRequests{"let me know which", "let me know whether", "tell me which",
                               "tell me whether",   "please tell me",      "please confirm",
                               "please clarify",    "please choose",       "please specify",
                               "please provide",    "please advise",       "i need you to",
                               "i need your",       "waiting for your",    "awaiting your"};
constexpr std::array kOfPeople{"you", "your", "should", "shall", "can i", "may i", "do i"};
constexpr std::array kRhetorical{"why",         "so why",       "what was",      "what went",
                                 "what caused", "what changed", "what happened", "what did",
                                 "how did",     "how does",     "the cause",     "the fix",
                                 "the result",  "the problem",  "the reason",    "the catch"};
constexpr std::array kOwnAnswers{"yes", "because", "it turns out", "turns out"};

constexpr std::array kOfWaiting{
    "waiting",         "awaiting",         "ll wait",           "will wait",
    "me wait",         "be notified",      "get notified",      "check back",
    "report back",     "when it finishes", "when it completes", "when it s done",
    "when it is done", "once it finishes", "once it completes", "once it s done",
    "once it is done", "when they finish", "once they finish"};
constexpr std::array kOfOthersWaiting{
    "waiting for you",         "waiting for your",     "awaiting your",       "wait for your",
    "waiting for connections", "waiting for requests", "waiting for changes", "not waiting"};

struct Sentence {
    /// Without what it quotes.
    std::string text;
    /// Where its line begins in the message.
    std::size_t line = 0;
    bool in_list = false;
};

bool is_list_item(std::string_view line) {
    const auto mark = line.find(' ');
    const std::string_view lead = line.substr(0, mark);
    return line.starts_with('|') || lead == "-" || lead == "*" || lead == "•" ||
           (mark <= 3 && (lead.ends_with('.') || lead.ends_with(')')));
}

std::string without_quotations(std::string_view line) {
    std::string text = replace_all(replace_all(line, "“", "\""), "”", "\"");
    for (const char quote : {'`', '"'}) {
        for (auto open = text.find(quote); open != std::string::npos; open = text.find(quote)) {
            const auto close = text.find(quote, open + 1);
            if (close == std::string::npos) {
                break;
            }
            text.replace(open, close - open + 1, "x");
        }
    }
    std::erase_if(text, [](char c) { return c == '*' || c == '_' || c == ')'; });
    return replace_all(replace_all(replace_all(text, "？", "? "), "؟", "? "), "。", ". ");
}

/// Those of its prose: not of code, headings or quotations.
std::vector<Sentence> sentences_of(std::string_view message) {
    std::vector<Sentence> sentences;
    bool in_code = false;
    for (std::size_t start = 0, end = 0; start < message.size(); start = end + 1) {
        end = std::min(message.find('\n', start), message.size());
        const std::string_view line = trim(message.substr(start, end - start));
        const bool is_fence = line.starts_with("```");
        in_code = in_code != is_fence;
        const bool set_apart = line.starts_with('#') || line.starts_with('>');
        if (in_code || is_fence || (set_apart && end < message.size())) {
            continue;
        }
        bool begins = true;
        for (const std::string& word : split(without_quotations(line), ' ')) {
            if (begins) {
                sentences.push_back({word, start, is_list_item(line)});
            } else {
                sentences.back().text += " " + word;
            }
            begins = (word.ends_with('.') || word.ends_with('!') ||
                      (word.ends_with('?') && word != "?" && word != "??")) &&
                     !word.ends_with("e.g.") && !word.ends_with("i.e.");
        }
    }
    return sentences;
}

/// `next` is the sentence after it, if there is one.
bool asks_a_person(const Sentence& sentence, const Sentence* next) {
    const Words words(sentence.text);
    if (words.mention(kCourtesies) && !words.mention(std::array{"or", "before", "which"})) {
        return false;
    }
    if (!sentence.text.ends_with('?')) {
        return words.mention(kRequests) && !words.mention(std::array{"if"});
    }
    const bool answers_itself =
        next != nullptr &&
        (words.begin_with(kRhetorical) || Words(next->text).begin_with(kOwnAnswers) ||
         next->text == "No." || next->text.starts_with("No,"));
    return !answers_itself || words.mention(kOfPeople);
}

}  // namespace

std::optional<std::string> question_in(std::string_view message) {
    message = trim(last_chars(message, kJudgedChars));
    const std::vector<Sentence> sentences = sentences_of(message);
    std::optional<std::size_t> line;
    int after = 0;
    for (std::size_t at = sentences.size(); at-- > 0 && after <= kMostSentencesAfter;) {
        const Sentence& sentence = sentences[at];
        if (asks_a_person(sentence, at + 1 < sentences.size() ? &sentences[at + 1] : nullptr)) {
            line = sentence.line;  // It goes on looking, for the first of several.
        } else if (!sentence.in_list) {
            ++after;
        }
    }
    return line ? std::optional<std::string>(trim(message.substr(*line))) : std::nullopt;
}

bool says_it_waits(std::string_view message) {
    const Words words(last_chars(message, 500));
    return words.mention(kOfWaiting) && !words.mention(kOfOthersWaiting);
}

}  // namespace pastor
