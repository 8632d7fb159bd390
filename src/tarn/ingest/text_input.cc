#include "tarn/ingest/text_input.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>
#include <iconv.h>
#include <simdjson.h>

#include "tarn/base/text.h"
#include "tarn/base/units.h"
#include "tarn/ingest/load_options.h"
#include "tarn/parquet/arrow_io.h"
#include "tarn/storage/local_store.h"

namespace tarn {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

std::unique_ptr<arrow::util::Codec> CodecFor(const std::string& head) {
  const std::pair<std::string_view, arrow::Compression::type> magics[] = {
      {"\x1f\x8b", arrow::Compression::GZIP},
      {"\x28\xb5\x2f\xfd", arrow::Compression::ZSTD},
      {"\x04\x22\x4d\x18", arrow::Compression::LZ4_FRAME}};
  for (const auto& [magic, codec] : magics) {
    if (head.starts_with(magic)) return Check(arrow::util::Codec::Create(codec));
  }
  if (head.starts_with("BZh") && head.ends_with("1AY&SY"))
    return Check(arrow::util::Codec::Create(arrow::Compression::BZ2));
  if (head.starts_with("PK\x03\x04") ||
      head.starts_with("\xfd"
                       "7zXZ") ||
      head.starts_with("\xd0\xcf\x11\xe0")) {
    throw Unsupported("this is an archive or a spreadsheet")
        .Hint("unpack it, or save it as CSV; gzip, zstd, bzip2 and lz4 are read as they are");
  }
  return nullptr;
}

iconv_t OpenConverter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) != -1) return converter;
  throw Invalid("the encoding \"{}\" is not known", encoding)
      .Hint("give an encoding such as utf-8, utf-16le, windows-1252 or shift_jis");
}

int64_t CountLines(std::string_view text) {
  int64_t count = 0;
  for (size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

void RequireEncoding(const std::string& encoding) { iconv_close(OpenConverter(encoding)); }

struct TextInput::State {
  std::string path;
  std::string encoding;
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  std::unique_ptr<arrow::util::Codec> codec;
  std::shared_ptr<arrow::io::InputStream> stream;
  std::unique_ptr<void, decltype(&iconv_close)> converter{nullptr, iconv_close};
  std::string raw;
  std::string text;
  int64_t line = 1;
  bool is_first = true;

  // False at the end of the file.
  bool Fill() {
    const auto bytes = stream->Read(64 * kKiB);
    if (!bytes.ok())
      throw Corrupt("{}: the compressed data is damaged or cut short: {}", path,
                    bytes.status().message());
    raw += std::string_view(**bytes);
    return (*bytes)->size() > 0;
  }

  // Leaves a letter that is not complete yet in `raw`.
  void Convert(bool has_more) {
    if (EqualsIgnoreCase(encoding, "UTF-8") && simdjson::validate_utf8(raw)) {
      text = std::exchange(raw, {});
      line += CountLines(text);
      return;
    }
    text.resize(raw.size() * 4);
    char* in = raw.data();
    char* out = text.data();
    size_t in_left = raw.size();
    size_t out_left = text.size();
    const bool failed = iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX &&
                        (errno != EINVAL || !has_more);
    text.resize(text.size() - out_left);
    raw.erase(0, raw.size() - in_left);
    line += CountLines(text);
    if (failed)
      throw AtLine(
          path, line,
          Invalid("the text is not valid {}", encoding).Hint("name its encoding with --encoding"));
  }
};

TextInput::TextInput(const std::string& path, const std::string& encoding)
    : state_(std::make_unique<State>(path, encoding)) {
  State& state = *state_;
  const auto object = MakeLocalStore()->Open(path);
  state.stream = state.file = ArrowInput(object);
  state.codec = Reading(
      path, [&] { return CodecFor(object->Read(0, std::min<int64_t>(object->size(), 10))); });
  if (state.codec)
    state.stream = Check(arrow::io::CompressedInputStream::Make(state.codec.get(), state.file));
  if (!encoding.empty()) state.converter.reset(OpenConverter(encoding));
}

TextInput::~TextInput() = default;

int64_t TextInput::position() const { return Check(state_->file->Tell()); }

std::string_view TextInput::Read() {
  State& state = *state_;
  for (bool has_more = true; has_more;) {
    has_more = state.Fill();
    if (!state.converter) return state.text = std::exchange(state.raw, {});
    state.Convert(has_more);
    if (std::exchange(state.is_first, false) && state.text.starts_with(kUtf8Mark))
      state.text.erase(0, kUtf8Mark.size());
    if (!state.text.empty()) break;
  }
  return state.text;
}

std::string DetectEncoding(const std::string& path) {
  const std::string head(TextInput(path, "").Read());
  if (head.starts_with(kUtf8Mark)) return "UTF-8";
  if (head.starts_with(std::string_view("\xff\xfe\0\0", 4))) return "UTF-32LE";
  if (head.starts_with("\xff\xfe") || (head.size() > 1 && head[1] == 0)) return "UTF-16LE";
  if (head.starts_with("\xfe\xff") || (head.size() > 1 && head[0] == 0)) return "UTF-16BE";

  // Count the sequences that are shaped like UTF-8, and those that are not.
  TextInput input(path, "");
  int64_t valid = 0;
  int64_t invalid = 0;
  int missing = 0;
  for (std::string_view part = input.Read(); !part.empty(); part = input.Read()) {
    for (const char c : part) {
      if (missing == 0 && (c & 0x80) == 0) continue;
      if (missing > 0 && IsUtf8Continuation(c)) {
        valid += --missing == 0;
        continue;
      }
      const int length = std::countl_one(static_cast<uint8_t>(c));
      invalid += missing > 0 || length == 1 || length > 4;
      missing = length >= 2 && length <= 4 ? length - 1 : 0;
    }
  }
  return valid >= invalid + (missing > 0) ? "UTF-8" : "WINDOWS-1252";
}

std::string ReadWholeText(const std::string& path) {
  TextInput input(path, DetectEncoding(path));
  std::string text;
  for (std::string_view part = input.Read(); !part.empty(); part = input.Read()) text += part;
  return text;
}

}  // namespace tarn
