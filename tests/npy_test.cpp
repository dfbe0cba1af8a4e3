// The files under data/ were written by NumPy, through make_data.py.

#include "support/checks.h"
#include "support/files.h"
#include "support/placement.h"

namespace tenon::test {
namespace {

fs::path data_file(const std::string& name) { return data_path(name + ".npy"); }

class Npy : public FileTest {
 protected:
  Tensor load_bytes(const std::string& bytes) const { return load(written(bytes)); }
  Tensor load_dict(const std::string& dict, const std::string& data = std::string(8, '\0')) const {
    return load_bytes(std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dict.size() % 256) +
                      static_cast<char>(dict.size() / 256) + dict + data);
  }
};

TEST_F(Npy, ReadsAndRewritesEveryDtypeAsNumPyDoes) {
  for (const ScalarType dtype : kAllDtypes) {
    if (dtype == kBFloat16) continue;
    const Tensor loaded = load(data_file(toString(dtype)));
    EXPECT_SAME(loaded, counting({2, 3}, dtype));
    save(file, loaded);
    EXPECT_EQ(contents(file), contents(data_file(toString(dtype)))) << dtype;
  }
}

TEST_F(Npy, ReadsEveryVariant) {
  for (const char* name : {"version2", "version3", "fortran", "big_endian"}) {
    EXPECT_SAME(load(data_file(name)), counting({2, 3, 4}, kDouble)) << name;
  }
  EXPECT_EQ(load(data_file("fortran")).strides().vec(), (Sizes{1, 2, 6}));
  EXPECT_SAME(load(data_file("big_endian_fortran")), counting({2, 3, 4}, kShort));
  EXPECT_SAME(load(data_file("zero_dim")), literal(2.5));
  EXPECT_SAME(load(data_file("empty")), empty({0, 3}));
  EXPECT_SAME(load_dict(R"({"shape":(2L,),"fortran_order":False,"descr":"<i4"})"),
              zeros({2}, kInt));
  EXPECT_SAME(load_dict("{'descr':'|b1','fortran_order':False,'shape':(1,)}", "\7"),
              literal({true}));
}

TEST_F(Npy, ReadsAndWritesComplexNumbers) {
  for (const auto& [name, part] :
       {std::pair{"complex64", kFloat}, {"big_endian_complex", kDouble}}) {
    const Tensor loaded = load(data_file(name));
    EXPECT_SAME(real(loaded), counting({2, 3, 4}, part));
    EXPECT_SAME(imag(loaded), full({2, 3, 4}, -1, part));
    save(file, loaded.transpose(0, 1));
    EXPECT_SAME(view_as_real(load(file)), view_as_real(loaded.transpose(0, 1)));
  }
}

TEST_F(Npy, RoundTripsEveryLayout) {
  for (const Sizes& sizes : std::vector<Sizes>{{}, {0}, {5}, {2, 3, 4}, {1, 3, 400001}}) {
    const Tensor original = counting(sizes, kInt);
    const Values values = values_of(original);
    for (const Layout layout : {Layout::Dense, Layout::ColumnMajor, Layout::Reversed}) {
      save(file, Placed(values, layout).tensor());
      ASSERT_TRUE(matches(load(file), {values, {}})) << layout;
    }
  }
}

TEST_F(Npy, NamesWhatIsWrong) {
  EXPECT_ERROR(load(folder / "missing.npy"), "missing.npy: No such file");
  EXPECT_ERROR(load(folder), "not a regular file");
  EXPECT_ERROR(load(data_file("extended_complex")), "extended complex numbers");
  EXPECT_ERROR(load(data_file("objects")), "Python objects");
  EXPECT_ERROR(load(data_file("structured")), "structured array");
  EXPECT_ERROR(load_bytes("PK\3\4 and so on"), "zip archive");
  EXPECT_ERROR(load_bytes("1,2,3\n"), "not a file of tensors");
  EXPECT_ERROR(load_bytes(std::string("\x93NUMPY\4\0\0\0\0\0", 12)), "version 4.0");
  EXPECT_ERROR(load_bytes(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12)), "longer than 1 MiB");
  const std::string start = "{'descr':'<f4','fortran_order':False,";
  EXPECT_ERROR(load_dict(start + "'shape':(1000000000000,)}"),
               "needs 4000000000000 bytes, and it has 8");
  EXPECT_ERROR(load_dict(start + "'shape':(9999999999,9999999999)}"), "2^63");
  EXPECT_ERROR(load_dict(start + "'shape':(-1,)}"), "expected a size");
  EXPECT_ERROR(load_dict(start + "}"), "lacks 'shape'");
  EXPECT_ERROR(load_dict(start + "'descr':'<f8'}"), "twice");
  EXPECT_ERROR(load_dict(start + "'a\nb':1}"), "unknown key");
  EXPECT_ERROR(save(file, ones({1}, kBFloat16)), "bfloat16");
  EXPECT_ERROR(save(folder / "no" / "such.npy", ones({1})), "No such file");
  EXPECT_ERROR(save(folder, ones({1})), "not a regular file");
}

TEST_F(Npy, SavingKeepsLinksAndPermissions) {
  constexpr auto kMode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  const fs::path link = folder / "link.npy";
  fs::create_symlink(file.filename(), link);
  save(link, zeros({1}));
  fs::permissions(file, kMode);
  save(link, ones({2}));
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_SAME(load(file), ones({2}));
  EXPECT_EQ(fs::status(file).permissions(), kMode);
  EXPECT_EQ(files_in_folder(), 2);
}

}  // namespace
}  // namespace tenon::test
