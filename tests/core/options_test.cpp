#include "core/options.hpp"

#include "core/json_text.hpp"
#include "core/number.hpp"
#include "support/executors.hpp"

namespace linden::test {
namespace {

TEST(Json, ForgivesHowItWasTyped) {
  const std::string clean = R"({"a":[1,0.5,-0.5,2.0,1e-08],"b":true,"c":"1D5, ] // # x"})";
  EXPECT_EQ(Json::parse("\xef\xbb\xbf# one\r{\"a\":\xc2\xa0[+1, .5, -.5, 2., 1D-8, /* , */ ], // two\r\n"
                        "\"b\": True, \"c\": \"1D5, ] // # x\",\n}\x1a")
                .dump(),
            clean);
  EXPECT_EQ(Json::parse("/*\r\n*/\r{\r\"a\": 1}", "f").at("a").origin(), "f:4");
  for (const char* text : {"[,]", "[1,,]", "[1 2]", "[.]", "[+-1]", "[1] /*", "[NaN]", "\"a"})
    EXPECT_TRUE(refuses([&] { Json::parse(text); }, {"not valid JSON"})) << text;
}

TEST(Json, FoldsTheCaseOfKeywordsButNotOfTheUsersNames) {
  EXPECT_EQ(parse_settings(R"({"Probes": {"Tip": {"At": 1}}, "TIME": {"End": "X"}})", "f", {"probes"}).dump(),
            R"({"probes":{"Tip":{"at":1}},"time":{"end":"X"}})");
  EXPECT_TRUE(refuses([] { parse_settings(R"({"a": 1, "A": 2})", "f"); }, {"twice"}));
}

TEST(Json, HasLimits) {
  std::string wide = "{";
  for (int key = 0; key <= 10000; ++key) wide += '"' + std::to_string(key) + "\": 0,";
  EXPECT_TRUE(refuses([&] { Json::parse(wide); }, {"more than 10000 keys"}));
  EXPECT_TRUE(refuses([] { Json::object().assign(std::string(1000000, '.') + "=1", "f"); }, {"nested"}));
}

TEST(Json, ReadsBackWhatItWrites) {
  const std::string text = R"({"b":[1,0.1,1e-300,true,null],"a":{"name":"x\"é"},"big":9007199254740993})";
  EXPECT_EQ(Json::parse("// A comment.\n" + text).dump(), text);
  EXPECT_EQ(Json::parse(Json::parse(text).dump(2)).dump(), text);
}

TEST(Json, KnowsTheLineOfEachValue) {
  const Json json = Json::parse("{\n\"a\": 1\n,\"b\": {\n\"c\": 2\n}}", "f.json");
  EXPECT_EQ(json.at("a").origin(), "f.json:2");
  EXPECT_EQ(json.at("b").at("c").origin(), "f.json:4");
}

TEST(Json, NamesTheLineOfAFault) {
  EXPECT_TRUE(refuses([] { Json::parse("{\n\"a\": oops}", "f.json"); }, {"f.json:2", "not valid JSON"}));
  EXPECT_TRUE(refuses([] { Json::parse("{\"a\": 1,\n\"a\": 2}", "f.json"); }, {"f.json:2", "twice"}));
  EXPECT_TRUE(refuses([] { Json::parse(std::string(1000, '[')); }, {"nested"}));
  EXPECT_TRUE(refuses([] { Json::object().at("a"); }, {"\"a\""}));
  EXPECT_TRUE(refuses([] { Json::object().assign("a"); }, {"KEY.PATH=VALUE"}));
  EXPECT_TRUE(refuses([] { Json::object().assign("a={"); }, {"not valid JSON"}));
}

TEST(Json, ANameAndItsOptionsMayComeInEitherOrder) {
  EXPECT_EQ(Json::object().assign("m=gmres").assign("m.restart=5").dump(),
            R"({"m":{"type":"gmres","restart":5}})");
  EXPECT_EQ(Json::object().assign("m.restart=5").assign("m=gmres").dump(),
            R"({"m":{"restart":5,"type":"gmres"}})");
  EXPECT_EQ(Json::object().assign("m=gmres").assign("m.restart=5").assign("m=cg").dump(), R"({"m":"cg"})");
}

TEST(Numbers, AreReadAsPeopleAndFortranWriteThem) {
  EXPECT_EQ(parse_number("+.5D+1"), 5);
  EXPECT_EQ(parse_number("1.5-100"), 1.5e-100);
  EXPECT_FALSE(parse_number("1,5"));
  std::string_view expression = "1.5-100";
  EXPECT_EQ(take_number(expression), 1.5);
  EXPECT_EQ(expression, "-100");
  int width = 0, height = 0;
  EXPECT_TRUE(parse_pair("32X24", "xX", width, height) && width == 32 && height == 24);
  for (const char* text : {"32", "32x", "x24", "32x24x1", "9999999999x1"})
    EXPECT_FALSE(parse_pair(text, "xX", width, height));
}

struct Inner {
  bool on = false;
  void describe(OptionReader& v) { v("on", on, "A switch"); }
};

struct Sample {
  enum class Side { left, right } side = Side::left;
  int count = 3;
  double share = 0.5;
  std::vector<int> sizes;
  Inner inner;

  void describe(OptionReader& v) {
    v("side", side, {"left", "right"}, "A side");
    v("count", count, {1}, "A count");
    v("share", share, {0, 1}, "A share");
    v("sizes", sizes, {1, 9}, "Some sizes");
    v("inner", inner);
  }
};

TEST(Options, DefaultsFillWhatIsLeftOut) {
  const auto sample = read_options<Sample>(
      Json::parse(R"({"side": "right", "count": 1e2, "sizes": [2], "inner": {"on": true}})"));
  EXPECT_EQ(write_options(sample).dump(),
            R"({"side":"right","count":100,"share":0.5,"sizes":[2],"inner":{"on":true}})");
}

TEST(Options, ErrorsNameThePlaceTheKeyAndWhatIsAllowed) {
  const auto read = [](const char* text) {
    return [=] { read_options<Sample>(Json::parse(text, "f.json")); };
  };
  EXPECT_TRUE(refuses(read("{\n\"cont\": 1}"), {"f.json:2", "\"cont\"", "did you mean \"count\""}));
  EXPECT_TRUE(refuses(read(R"({"inner": {"zzz": 1}})"), {"inner.zzz", "known: on"}));
  EXPECT_TRUE(refuses(read(R"({"inner": {"on": 1}})"), {"inner.on", "true or false"}));
  EXPECT_TRUE(refuses(read(R"({"inner": 1})"), {"inner", "object"}));
  EXPECT_TRUE(refuses(read(R"({"count": 1.5})"), {"count", "whole"}));
  EXPECT_TRUE(refuses(read(R"({"count": 1e12})"), {"count", "2147483647"}));
  EXPECT_TRUE(refuses(read(R"({"share": 2})"), {"share", "from 0 to 1"}));
  EXPECT_TRUE(refuses(read(R"({"sizes": [10]})"), {"sizes", "from 1 to 9"}));
  EXPECT_TRUE(refuses(read(R"({"side": "up"})"), {"side", "left, right"}));
}

TEST(Options, HelpHasEveryKeyWithItsDefault) {
  const Json nothing;
  OptionReader reader(nothing, "top");
  Sample().describe(reader);
  ASSERT_EQ(reader.help().size(), 5);
  EXPECT_EQ(reader.help().front().fallback, "left");
  EXPECT_EQ(reader.help().back().key, "top.inner.on");
}

}  // namespace
}  // namespace linden::test
