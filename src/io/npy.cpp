#include "npy.h"

#include "element_stream.h"
#include "npy_header.h"

namespace tenon::io {

NpyArray::NpyArray(const ReadNext& read, std::uint64_t size) {
  unsigned char start[12] = {};
  read(start, 8);
  if (std::string_view(reinterpret_cast<char*>(start), kNpyMagic.size()) != kNpyMagic)
    fail("it is not a .npy array");
  const int major = start[6];
  if (major < 1 || major > 3 || start[7] != 0)
    fail(".npy version {}.{} is not supported; 1.0 to 3.0 are", major, start[7]);
  const std::size_t dict_offset = major == 1 ? 10 : 12;
  read(start + 8, dict_offset - 8);
  const std::uint64_t length = little_endian(start + 8, dict_offset - 8);
  // Far more than a header of 64 dims needs.
  if (length > 1U << 20U) fail("the header claims to be longer than 1 MiB");
  if (dict_offset + length > size) fail("the file is cut short");
  std::string dict(length, '\0');
  read(dict.data(), dict.size());

  const NpyHeader header = parse_npy_dict(dict);
  block.offset = dict_offset + length;
  block.bytes = size - block.offset;
  block.foreign_byte_order = header.type.foreign_byte_order;
  entry.info = {header.type.dtype, header.type.descr, {header.sizes.begin(), header.sizes.end()}};
  if (header.fortran_order && header.type.dtype != ScalarType::Undefined)
    entry.strides = compute_column_major_strides(entry.info);
}

NpyContents::NpyContents(const Tensor& tensor) {
  DimVector order;
  for (std::int64_t d = tensor.dim(); d-- > 0;) order.push_back(d);
  const Tensor reversed = tensor.permute(order);
  const bool fortran_order = !tensor.is_contiguous() && reversed.is_contiguous();
  header = format_npy_header(tensor.dtype(), tensor.sizes(), fortran_order);
  elements = fortran_order ? reversed : tensor;
}

Catalog read_npy(const InputFile& file) {
  NpyArray array(
      [&, at = std::uint64_t{0}](void* destination, std::size_t bytes) mutable {
        file.read(std::exchange(at, at + bytes), destination, bytes);
      },
      file.size());
  array.entry.block = std::make_shared<Block>(array.block);
  Catalog catalog;
  catalog.add(kUnnamed, array.entry);
  return catalog;
}

void write_npy(AtomicFile& file, const Tensor& tensor) {
  const NpyContents contents(tensor);
  file.write(contents.header.data(), contents.header.size());
  ElementStream(contents.elements).write_to(file);
}

}  // namespace tenon::io
