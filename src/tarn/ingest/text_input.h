// A file as a stream of UTF-8, whatever its compression and encoding.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace tarn {

// Reads the whole file if it has no byte order mark. What is not UTF-8 is taken as Windows-1252,
// unless it looks like damaged UTF-8, which throws.
std::string DetectEncoding(const std::string& path);

// Throws unless it is the name of one.
void RequireEncoding(const std::string& encoding);

// In the encoding that DetectEncoding finds.
std::string ReadWholeText(const std::string& path);

class TextInput {
 public:
  // An empty `encoding` gives the bytes as they are.
  TextInput(const std::string& path, const std::string& encoding);
  ~TextInput();

  // The next part of the text, valid until the next call. Empty at the end.
  std::string_view Read();
  // Of the file as it is stored.
  int64_t position() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Hands out a text byte by byte, and counts its lines.
class TextCursor {
 public:
  static constexpr int kEnd = -1;

  explicit TextCursor(TextInput& input) : input_(input) {}

  int Peek() {
    if (rest_.empty()) rest_ = input_.Read();
    return rest_.empty() ? kEnd : static_cast<unsigned char>(rest_[0]);
  }
  int Take() {
    const int c = Peek();
    if (c != kEnd) rest_.remove_prefix(1);
    if (c == '\n' || (c == '\r' && Peek() != '\n')) ++line_;
    return c;
  }
  // Appends the bytes up to the next `stop` or line end, and leaves that.
  void TakeUntil(char stop, std::string& out) {
    while (Peek() != kEnd) {
      size_t size = 0;
      while (size < rest_.size() && rest_[size] != stop && rest_[size] != '\n' &&
             rest_[size] != '\r')
        ++size;
      out += rest_.substr(0, size);
      rest_.remove_prefix(size);
      if (!rest_.empty()) return;
    }
  }
  bool Accept(char c) { return Peek() == static_cast<unsigned char>(c) && Take() != kEnd; }
  int64_t line() const { return line_; }

 private:
  TextInput& input_;
  std::string_view rest_;
  int64_t line_ = 1;
};

}  // namespace tarn
