#include "program.hpp"

#include "signature.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <set>

namespace clweave::opencl {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_code_bytes = size_t{16} << 20;

std::string file_text(const fs::path& path) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error || size > most_code_bytes) {
        throw invalid("cannot read ", path.string(), ": ",
                      error ? error.message() : "it is larger than 16 MiB");
    }
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
        throw invalid("cannot read ", path.string(), ": ", std::strerror(errno));
    }
    if (text.find('\0') != std::string::npos) {
        throw invalid(path.string(), " is not text; give OpenCL C source, in UTF-8");
    }
    // A byte order mark is allowed only at the start of the whole program.
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string line_mark(int line, const std::string& name) {
    std::string escaped;
    for (const char c : name) {
        escaped += c == '"' || c == '\\' ? cat('\\', c) : cat(c == '\n' ? ' ' : c);
    }
    return cat("#line ", line, " \"", escaped, "\"\n");
}

// Puts included files in place, since a program is cached by its text alone.
class Includer {
  public:
    explicit Includer(const Stage& stage) : stage_(stage) {}

    std::string code;

    void add(const fs::path& name, const std::string& text) {
        const auto identity = fs::weakly_canonical(name);
        if (!closed_.insert(identity).second) {
            return;
        }
        const std::string bare = without_comments(text);
        bool once = false;
        code += line_mark(1, name);
        int number = 1;
        for (size_t start = 0; start < text.size(); ++number) {
            const size_t length = std::min(text.find('\n', start), text.size()) - start;
            const auto words = tokens(std::string_view(bare).substr(start, length));
            const bool directive = words.size() == 3 && words[0] == "#";
            if (directive && words[1] == "include" && words[2].starts_with('"')) {
                include(name.parent_path() / words[2].substr(1, words[2].size() - 2));
                // The rest of the line may open a comment.
                code += line_mark(number, name);
                const size_t end = bare.rfind('"', start + length) + 1;
                code += cat(text.substr(end, start + length - end), '\n');
            } else {
                once = once || (directive && words[1] == "pragma" && words[2] == "once");
                code += cat(text.substr(start, length), '\n');
            }
            start += length + 1;
        }
        if (!once) {
            closed_.erase(identity);
        }
    }

  private:
    void include(const fs::path& path) {
        if (code.size() > most_code_bytes) {
            throw invalid("the code is larger than 16 MiB with its included files");
        }
        if (std::error_code ignored; fs::exists(path, ignored)) {
            stage_.reads_file(path);
            add(path.lexically_normal(), file_text(path));
        } else {
            // The line may be one that #if leaves out.
            code += cat("#error cannot find the included file ", path.string(), '\n');
        }
    }

    const Stage& stage_;
    std::set<fs::path> closed_; // being included now, or marked #pragma once
};

std::string definition(const std::string& name, const std::string& value) {
    if (!is_name(name.substr(0, name.find('('))) ||
        (name + value).find('\n') != std::string::npos) {
        throw invalid("'", name, "' cannot be defined; write {NAME: value}, with each on one line")
            .at("defines");
    }
    return cat("#define ", name, ' ', value, '\n');
}

std::string user_macros(const Value& defines) {
    std::string text;
    const auto items = defines.is_text() ? std::vector(1, defines) : defines.items;
    for (size_t k = 0; k < items.size(); ++k) {
        const std::string& item = items[k].text;
        const size_t equals = item.find('=');
        text += !defines.keys.empty() ? definition(defines.keys[k], item)
                : equals == std::string::npos
                    ? definition(item, "1")
                    : definition(item.substr(0, equals), item.substr(equals + 1));
    }
    return text;
}

} // namespace

const char* code_option(const Stage& stage) {
    if (stage.has("source") == stage.has("file")) {
        throw invalid("give the kernel's code in either 'file' or 'source'");
    }
    return stage.has("file") ? "file" : "source";
}

std::string user_code(const Stage& stage) {
    const char* option = code_option(stage);
    const std::string& given = stage.text(option);
    try {
        Includer includer(stage);
        if (stage.has("file")) {
            includer.add(given, file_text(given));
        } else {
            includer.add("source", given);
        }
        return includer.code;
    } catch (const Error& error) {
        throw error.at(option);
    }
}

std::string macros(const Stage& stage, const ArrayType& output, const std::string& code) {
    std::string text = line_mark(1, "defines") + user_macros(stage.value("defines"));
    const auto mentioned = tokens(text + without_comments(code));
    // A length that goes unused stays out, so that arrays of any shape share the program.
    const auto offer = [&](const std::string& name, const std::string& value) {
        text += std::ranges::count(mentioned, name) != 0 ? definition(name, value) : "";
    };
    for (size_t k = 0; k <= stage.inputs.size(); ++k) {
        const bool is_output = k == stage.inputs.size();
        const ArrayType& array = is_output ? output : stage.input(k);
        const std::string name = is_output ? "clw_out" : cat("clw_in", k);
        offer(name, opencl_type(array.dtype));
        offer(name + "_count", cat(array.count(), 'L'));
        for (size_t axis = 0; axis < array.rank(); ++axis) {
            offer(cat(name, "_n", axis), cat(array.shape[axis], 'L'));
        }
    }
    return text;
}

} // namespace clweave::opencl
